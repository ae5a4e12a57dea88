// The built desktop app, as a person sees it: a window and a tray menu.

import type { ChildProcess } from "node:child_process";
import { airlockDesktop, until } from "../gate";
import { type Session, stop } from "./session";

type MenuItem = { id: string; label: string };

const menuPath = "/StatusNotifierItem/menu";

export class App {
  readonly process: ChildProcess;
  /** When the page said that it had rendered, in milliseconds since 1970. */
  readonly ready: Promise<number>;
  log = "";

  constructor(
    private readonly session: Session,
    home: string,
    ...args: string[]
  ) {
    this.process = session.spawn(airlockDesktop, args, {
      env: { AIRLOCK_HOME: home },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.ready = new Promise((resolve) => {
      this.process.stderr?.on("data", (text) => {
        this.log += text;
        if (this.log.includes("the window is ready")) resolve(Date.now());
      });
    });
  }

  stop(): Promise<void> {
    return stop(this.process);
  }

  /** The id of the app's window with that title, or "" if none is on the screen. */
  window(title = "Airlock"): Promise<string> {
    const search = ["search", "--all", "--onlyvisible", "--pid", String(this.process.pid), "--name", `^${title}$`];
    return this.session.run("xdotool", ...search).catch(() => "");
  }

  async focus(title = "Airlock"): Promise<void> {
    await this.session.run("xdotool", "windowactivate", "--sync", await until(title, () => this.window(title)));
  }

  async press(...keys: string[]): Promise<void> {
    await this.session.run("xdotool", "key", ...keys);
  }

  async type(text: string): Promise<void> {
    await this.session.run("xdotool", "type", "--", text);
  }

  /** The text in the window, or in the box that has the focus, by selecting and copying it. */
  async text(): Promise<string> {
    await this.press("ctrl+a", "ctrl+c");
    return this.session.clipboard();
  }

  async shows(text: string): Promise<void> {
    await this.focus();
    await until(`the window to show ${text}`, async () => (await this.text()).includes(text));
  }

  /** Waits until a text box has the focus, and fills it. next is a key that moves the focus. */
  async fill(text: string, ...next: string[]): Promise<void> {
    // Letters that are no shortcut, and that cannot be in the clipboard yet.
    const probe = Date.now()
      .toString()
      .replace(/\d/g, (digit) => "bcfhilmnop".charAt(Number(digit)));
    await until("a text box", async () => {
      await this.press(...next, "ctrl+a");
      await this.type(probe);
      return (await this.text()) === probe;
    });
    await this.type(text);
  }

  async closeWindow(): Promise<void> {
    await this.focus();
    await this.press("alt+F4");
  }

  private get trayService(): string {
    return `org.kde.StatusNotifierItem-${this.process.pid}-1`;
  }

  private async items(): Promise<MenuItem[]> {
    const layout = await this.session
      .call(this.trayService, menuPath, "com.canonical.dbusmenu.GetLayout", "0", "-1", "[]")
      .catch(() => "");
    return [...layout.matchAll(/<\((\d+), \{([^{}]*'label': <(['"])(.*?)\3>[^{}]*)\}/g)]
      .filter(([, , properties]) => !properties?.includes("'visible': <false>"))
      .map(([, id = "", , , label = ""]) => ({ id, label }));
  }

  /** The labels of the tray's menu and its submenus, in order. */
  async menu(): Promise<string[]> {
    return (await this.items()).map(({ label }) => label);
  }

  item(label: string): Promise<MenuItem> {
    return until(`the menu item ${label}`, async () => (await this.items()).find((item) => item.label === label));
  }

  async click(item: MenuItem): Promise<void> {
    await this.session.call(this.trayService, menuPath, "com.canonical.dbusmenu.Event", item.id, "clicked", "<0>", "0");
  }

  async choose(label: string): Promise<void> {
    await this.click(await this.item(label));
  }
}
