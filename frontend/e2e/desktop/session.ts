// A desktop of its own for each test file: X server, session bus, window manager and panel.

import { type ChildProcess, execFile, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { until } from "../gate";

export async function stop(child: ChildProcess, signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const exited = once(child, "exit");
  child.kill(signal);
  await exited;
}

const panelLayout = `<channel name="xfce4-panel" version="1.0">
  <property name="configver" type="int" value="2"/>
  <property name="panels" type="array">
    <value type="int" value="1"/>
    <property name="dark-mode" type="bool" value="true"/>
    <property name="panel-1" type="empty">
      <property name="position" type="string" value="p=6;x=0;y=0"/>
      <property name="position-locked" type="bool" value="true"/>
      <property name="length" type="uint" value="100"/>
      <property name="size" type="uint" value="32"/>
      <property name="plugin-ids" type="array"><value type="int" value="1"/><value type="int" value="2"/></property>
    </property>
  </property>
  <property name="plugins" type="empty">
    <property name="plugin-1" type="string" value="separator">
      <property name="expand" type="bool" value="true"/>
      <property name="style" type="uint" value="0"/>
    </property>
    <property name="plugin-2" type="string" value="systray"/>
  </property>
</channel>`;

// The bus starts only the panel's settings service, not the machine's portals and daemons.
const busConfig = (dir: string) => `<busconfig>
  <type>session</type>
  <listen>unix:path=${dir}/bus</listen>
  <servicedir>${dir}/services</servicedir>
  <policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy>
</busconfig>`;

export const screenWidth = 1280;

export class Session {
  readonly dir = mkdtempSync(join(tmpdir(), "airlock-desktop-"));
  /** All of the environment: nothing leads to the machine's own display, buses or settings. */
  readonly env: Record<string, string> = {
    PATH: process.env.PATH ?? "",
    SHELL: "/bin/sh",
    LANG: "C.UTF-8",
    HOME: this.dir,
    XDG_RUNTIME_DIR: this.dir,
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.dir}/bus`,
    DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${this.dir}/bus`,
    NO_AT_BRIDGE: "1",
    GSETTINGS_BACKEND: "memory",
    GIO_USE_VFS: "local",
  };
  private readonly children: ChildProcess[] = [];

  static async start(): Promise<Session> {
    const session = new Session();
    try {
      await session.boot();
    } catch (error) {
      await session.close();
      throw error;
    }
    return session;
  }

  private async boot(): Promise<void> {
    const xvfb = this.spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", `${screenWidth}x800x24`], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    let display = "";
    xvfb.stdout?.on("data", (text) => {
      display += text;
    });
    await until("Xvfb", () => display.endsWith("\n"));
    this.env.DISPLAY = `:${display.trim()}`;

    mkdirSync(join(this.dir, "services"));
    copyFileSync(
      "/usr/share/dbus-1/services/org.xfce.Xfconf.service",
      join(this.dir, "services/org.xfce.Xfconf.service"),
    );
    this.spawn("dbus-daemon", ["--nofork", "--config-file", this.write("bus.conf", busConfig(this.dir))]);
    await this.awaitService("org.freedesktop.DBus");
    this.spawn("openbox", []);
    await until("openbox", () => this.run("xdotool", "get_num_desktops").catch(() => ""));
  }

  async startPanel(): Promise<void> {
    this.write(".config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", panelLayout);
    this.spawn("xfce4-panel", ["--disable-wm-check", "--sm-client-disable"]);
    await this.awaitService("org.kde.StatusNotifierWatcher");
  }

  async startKeychain(): Promise<void> {
    const daemon = this.spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], {
      stdio: ["pipe", "ignore", "ignore"],
    });
    daemon.stdin?.end("a scratch password");
    await this.awaitService("org.freedesktop.secrets");
  }

  /** Writes a file under the scratch HOME, and returns its path. */
  write(name: string, content: string, mode = 0o600): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode });
    return path;
  }

  spawn(command: string, args: string[], options: { stdio?: StdioOptions; env?: Record<string, string> } = {}) {
    const child = spawn(command, args, {
      cwd: this.dir,
      stdio: options.stdio ?? "ignore",
      env: { ...this.env, ...options.env },
    });
    this.children.push(child);
    return child;
  }

  async run(command: string, ...args: string[]): Promise<string> {
    const { stdout } = await promisify(execFile)(command, args, { env: this.env, timeout: 30_000 });
    return stdout.trim();
  }

  /** Calls a D-Bus method, and returns the answer as gdbus prints it. */
  call(service: string, path: string, method: string, ...args: string[]): Promise<string> {
    return this.run("gdbus", "call", "--session", "-d", service, "-o", path, "-m", method, "--", ...args);
  }

  async awaitService(name: string): Promise<void> {
    const bus = "org.freedesktop.DBus";
    await until(name, () => this.call(bus, "/", `${bus}.GetNameOwner`, name).catch(() => ""));
  }

  /** How many of the tray's menus are open. Its other windows are under 100 pixels high. */
  async openMenus(): Promise<number> {
    const search = ["search", "--onlyvisible", "--name", "^wrapper-2.0$", "getwindowgeometry", "%@"];
    const windows = await this.run("xdotool", ...search).catch(() => "");
    return windows.match(/Geometry: \d+x\d{3}/g)?.length ?? 0;
  }

  /** What was last copied, or "". */
  clipboard(): Promise<string> {
    return this.run("xclip", "-out", "-selection", "clipboard").catch(() => "");
  }

  async screenshot(path: string): Promise<void> {
    await this.run("import", "-window", "root", path);
  }

  async close(): Promise<void> {
    for (const child of this.children.reverse()) await stop(child);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
  }
}
