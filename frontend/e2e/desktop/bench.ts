// The desktop app's part of `make bench`. It fails if a figure is over its limit.

import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { percentile, report } from "../figures";
import { Gate, until } from "../gate";
import { App } from "./app";
import { Notifications } from "./notifications";
import { Session } from "./session";

const now = () => performance.timeOrigin + performance.now();

/** The CPU time of a process and of those below it, which are WebKit's. */
function cpuMs(pid: string): number {
  const msPerTick = 10;
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11) ?? [];
  return readdirSync(`/proc/${pid}/task`)
    .flatMap((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [])
    .reduce((sum, child) => sum + cpuMs(child), (Number(user) + Number(system)) * msPerTick);
}

async function timeToReady(session: Session, gate: Gate) {
  const start = now();
  const app = new App(session, gate.home);
  const took = (await app.ready) - start;
  await app.stop();
  return took;
}

async function timeToNotification(notifications: Notifications, gate: Gate) {
  notifications.forget();
  const start = now();
  const call = await gate.hook({ tool: "exec/run", input: { command: "make deploy" } });
  const { time } = await until("the notification", () => notifications.sent()[0]);
  call.leave();
  await until("its withdrawal", async () => (await notifications.displayed()) === 0);
  await sleep(200); // for the window and the panel to come to rest
  return time - start;
}

async function idlePercent(app: App) {
  const span = 20_000;
  await sleep(6000); // Wails polls for its first five seconds
  const before = cpuMs(String(app.process.pid));
  await sleep(span);
  return (100 * (cpuMs(String(app.process.pid)) - before)) / span;
}

async function repeat(times: number, measure: () => Promise<number>) {
  await measure(); // to warm the caches
  const samples = [];
  while (samples.length < times) samples.push(await measure());
  return samples;
}

const session = await Session.start();
const gate = new Gate({ files: false });
try {
  await session.startPanel();
  const notifications = await Notifications.start(session);
  report(
    "Start to window ready, median of 7",
    percentile(await repeat(7, () => timeToReady(session, gate)), 50),
    1000,
    "ms",
  );

  const app = new App(session, gate.home);
  await gate.started(app.process);
  await app.ready;
  const delays = await repeat(50, () => timeToNotification(notifications, gate));
  report("Held call to notification server, median of 50", percentile(delays, 50), 50, "ms");
  report("Held call to notification server, p95", percentile(delays, 95), 50, "ms");
  report("Idle CPU with the window open, of one core", await idlePercent(app), 0.5, "%");
  await app.closeWindow();
  report("Idle CPU in the tray, of one core", await idlePercent(app), 0.5, "%");
} finally {
  await session.close();
  await gate.close();
}
