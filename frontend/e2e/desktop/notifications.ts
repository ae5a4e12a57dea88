// A real notification server, dunst, and a record of what it is sent.

import type { ChildProcess } from "node:child_process";
import { until } from "../gate";
import { type Session, stop } from "./session";

type Sent = {
  /** When the bus passed it on, in milliseconds since 1970. */
  time: number;
  replaces: number;
  title: string;
  body: string;
  actions: string[];
};

const service = "org.freedesktop.Notifications";

// dunst draws no buttons. It hands its actions to a menu program, which here picks the one in a file.
const config = (menu: string) => `[global]
dmenu = ${menu}
markup = full
stack_duplicates = false
show_indicators = no
[urgency_normal]
timeout = 1
`;

const notifyCall =
  /time=([\d.]+) .*member=Notify\n.*\n +uint32 (\d+)\n.*\n +string "(.*)"\n +string "([\s\S]*?)"\n +array \[\n([\s\S]*?) +\]\n/g;

export class Notifications {
  private traffic = "";
  private dunst?: ChildProcess;

  private constructor(
    private readonly session: Session,
    private readonly style: string,
  ) {}

  /** style is more of dunst's config. */
  static async start(session: Session, style = ""): Promise<Notifications> {
    const notifications = new Notifications(session, style);
    const monitor = session.spawn("dbus-monitor", ["--session", `interface=${service}`], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    monitor.stdout?.setEncoding("utf8").on("data", (text) => {
      notifications.traffic += text;
    });
    await until("dbus-monitor", () => notifications.traffic.includes("NameLost"));
    await notifications.restart();
    return notifications;
  }

  async restart(): Promise<void> {
    if (this.dunst) await stop(this.dunst, "SIGKILL");
    const menu = this.session.write("menu.sh", '#!/bin/sh\ngrep -F -m 1 -f "$HOME/wanted"\n', 0o700);
    this.dunst = this.session.spawn("dunst", ["-config", this.session.write("dunstrc", config(menu) + this.style)]);
    await this.session.awaitService(service);
  }

  /** Everything sent since the last call of forget, updates included. */
  sent(): Sent[] {
    return [...this.traffic.matchAll(notifyCall)].map(([, time, replaces, title = "", body = "", actions = ""]) => ({
      time: Number(time) * 1000,
      replaces: Number(replaces),
      title,
      body,
      actions: [...actions.matchAll(/string "(.*)"/g)].flatMap(([, text = ""], i) => (i % 2 === 0 ? [text] : [])),
    }));
  }

  forget(): void {
    this.traffic = "";
  }

  async displayed(): Promise<number> {
    return Number(await this.session.run("dunstctl", "count", "displayed"));
  }

  /** Waits for two more ticks of a countdown, by when the app accepts Approve. */
  async settled(text: string): Promise<Sent> {
    const matching = () => this.sent().filter(({ body }) => body.includes(text));
    const before = matching().length;
    return until(`a notification with ${text}`, () => matching()[before + 2]);
  }

  async choose(label: "Approve" | "Deny" | "Review"): Promise<void> {
    this.session.write("wanted", `#${label} (`);
    await this.session.run("dunstctl", "context");
  }

  async dismiss(): Promise<void> {
    await this.session.run("dunstctl", "close-all");
  }
}
