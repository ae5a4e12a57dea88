// Notifications and the tray's menu follow the queue.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { Gate, until } from "../gate";
import { App } from "./app";
import { hold, useDesk } from "./desk";

const desk = useDesk();
let gate: Gate;
let app: App;

const displayed = () => desk.notifications.displayed();
const oldest = () => until("a request", async () => (await gate.pending())[0]);

beforeAll(async () => {
  gate = new Gate({ files: false });
  await gate.token(); // now, so that the app does not announce it
  app = new App(desk.session, gate.home, "--hidden");
  await gate.started(app.process);
});
beforeEach(async () => {
  await expect.poll(displayed).toBe(0);
  await expect.poll(() => app.menu()).toContain("Nothing is waiting");
});
afterAll(async () => {
  await app.stop();
  await gate.close();
});

test("a request is withdrawn when its caller leaves, and when it is answered elsewhere", async () => {
  const left = await hold(gate, "make one");
  await expect.poll(displayed).toBe(1);
  left.leave();
  await expect.poll(displayed).toBe(0);

  await hold(gate, "make two");
  await expect.poll(displayed).toBe(1);
  await gate.decide(await oldest(), "denied");
  await expect.poll(displayed).toBe(0);
  expect(await app.window()).toBe("");
});

test("an old menu item, another program's signal and a dismissal approve nothing", async () => {
  const first = await hold(gate, "make same");
  const old = await app.item("Approve");
  first.leave();
  await expect.poll(displayed).toBe(0);
  const second = await hold(gate, "make same");
  const { replaces } = await desk.notifications.settled("make same");

  await app.click(old);
  const signal = ["-o", "/org/freedesktop/Notifications", "-s", "org.freedesktop.Notifications.ActionInvoked"];
  await desk.session.run("gdbus", "emit", "--session", ...signal, `uint32 ${replaces}`, "'approve'");
  await desk.notifications.dismiss();
  // Another request's countdown shows that time has passed.
  const clock = await hold(gate, "make clock");
  await desk.notifications.settled("make clock");
  expect(await displayed()).toBe(1);

  await app.choose("Deny");
  expect((await second.answer()).decision).toBe("deny");
  clock.leave();
});

test("notifications come back when their service restarts", async () => {
  const call = await hold(gate, "make again");
  await expect.poll(displayed).toBe(1);
  await desk.notifications.restart();
  await expect.poll(displayed).toBe(1);
  await desk.notifications.settled("make again");
  await desk.notifications.choose("Approve");
  expect((await call.answer()).decision).toBe("allow");
});

test("a burst is one summary, and the emergency stop denies it all", async () => {
  const calls = await Promise.all(Array.from({ length: 20 }, (_, i) => hold(gate, `make part${i}`)));
  await expect
    .poll(() => desk.notifications.sent().at(-1))
    .toMatchObject({ title: "20 requests are waiting", actions: ["review", "default"] });
  await expect.poll(displayed).toBe(1);
  await app.item("12 more…");

  await app.choose("Deny all and pause");
  for (const call of calls) expect((await call.answer()).decision).toBe("deny");
  await expect.poll(() => app.menu()).toContain("Paused: every call is denied");
  await app.choose("Resume");
});

test("do not disturb silences a request, which still queues", async () => {
  const call = await hold(gate, "make quiet");
  await expect.poll(displayed).toBe(1);
  await app.item("Approve");
  await app.choose("Do not disturb");
  await expect.poll(displayed).toBe(0);
  expect(await app.menu()).toContain("1 request is waiting");
  await app.choose("Do not disturb");
  await expect.poll(displayed).toBe(1);
  call.leave();
});

test("launch at login starts this home's app, hidden", async () => {
  const folder = join(desk.session.dir, ".config/autostart");
  await app.choose("Launch at login");
  await expect
    .poll(() => readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8")))
    .toEqual([expect.stringContaining(`airlock-desktop" "--hidden" "--home" "${gate.home}"`)]);
  await app.choose("Launch at login");
  await expect.poll(() => readdirSync(folder)).toEqual([]);
});

test("a second app shows the first one's window and ends", async () => {
  const second = new App(desk.session, gate.home);
  await expect.poll(() => second.process.exitCode).toBe(0);
  await expect.poll(() => app.window()).not.toBe("");
});
