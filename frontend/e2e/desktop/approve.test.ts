// The official MCP client calls the real filesystem server through the built app.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { Gate, until } from "../gate";
import { App } from "./app";
import { hold, lastSurface, useDesk, written } from "./desk";
import { screenWidth } from "./session";

const desk = useDesk();
let gate: Gate;
let app: App;
let call: Awaited<ReturnType<Gate["mcp"]>>;

const write = (name: string, content: string) => call("write_file", { path: join(gate.project, name), content });
const displayed = () => desk.notifications.displayed();

beforeAll(async () => {
  gate = new Gate();
  await gate.token(); // now, so that the app does not announce it
  app = new App(desk.session, gate.home);
  await gate.started(app.process);
  await app.ready;
  call = await gate.mcp();
});
beforeEach(async () => {
  await expect.poll(displayed).toBe(0);
  await expect.poll(() => app.menu()).toContain("Nothing is waiting");
});
afterAll(async () => {
  await app.stop();
  await gate.close();
});

test("a read passes without asking", async () => {
  writeFileSync(join(gate.project, "menu.txt"), "soup");
  expect(await call("read_text_file", { path: join(gate.project, "menu.txt") })).toEqual({
    isError: false,
    text: "soup",
  });
  expect(desk.notifications.sent()).toEqual([]);
});

test("a write waits, counts down in place, and runs when approved on the notification", async () => {
  const result = write("a.txt", "<b>tea</b> & cake");
  const notice = await desk.notifications.settled("a.txt");
  expect(notice).toMatchObject({ title: "tester · files/write_file", actions: ["approve", "deny", "default"] });
  expect(notice.body).toContain("content: &lt;b&gt;tea&lt;/b&gt; &amp; cake\n");

  const sent = desk.notifications.sent();
  expect(sent.map(({ replaces }) => replaces)).toEqual([0, ...sent.slice(1).map(() => notice.replaces)]);
  expect(new Set(sent.map(({ body }) => /\d:\d\d left/.exec(body)?.[0])).size).toBe(sent.length);
  expect(await displayed()).toBe(1);
  expect(written(gate, "a.txt")).toBeUndefined();

  await desk.notifications.choose("Approve");
  expect((await result).isError).toBe(false);
  expect(written(gate, "a.txt")).toBe("<b>tea</b> & cake");
  expect(await lastSurface(gate)).toBe("notification");
});

test("a write is edited in the window", async () => {
  const result = write("b.txt", "the first draft");
  await app.shows("the first draft");
  await app.press("e");
  await app.fill("the edited text");
  // The window ignores an approval for a moment after what it shows has changed.
  await until("the edit to be approved", async () => {
    await app.press("ctrl+Return");
    return (await gate.pending()).length === 0;
  });
  expect((await result).text).toContain("edited");
  expect(written(gate, "b.txt")).toBe("the edited text");
  expect(await lastSurface(gate)).toBe("window");
});

test("a write denied in the window writes nothing, and the client is told why", async () => {
  const result = write("c.txt", "unwanted");
  await app.shows("unwanted");
  await app.press("d");
  await app.fill("use the other folder");
  await app.press("Return");
  expect(await result).toEqual({ isError: true, text: expect.stringContaining("use the other folder") });
  expect(written(gate, "c.txt")).toBeUndefined();
});

test("a write is approved from the tray, with the panel's own menu", async () => {
  const result = write("d.txt", "from the tray");
  await desk.notifications.settled("d.txt");
  expect(await app.menu()).toEqual(expect.arrayContaining(["1 request is waiting", "tester · files/write__file"]));
  await desk.session.run("xdotool", "mousemove", String(screenWidth - 16), "16", "click", "1");
  const menus = (count: number) => until("the menu", async () => (await desk.session.openMenus()) === count);
  await menus(1);
  await app.press("Down", "Down", "Down", "Right"); // past Open Airlock and the emergency stop
  await menus(2);
  await app.press("End", "Up", "Up", "Return"); // past Review and Deny
  expect((await result).isError).toBe(false);
  expect(written(gate, "d.txt")).toBe("from the tray");
  expect(await lastSurface(gate)).toBe("tray");
});

test("a call that does not fit offers Review, which opens its card", async () => {
  const first = await hold(gate, "echo first");
  await app.shows("echo first");
  await app.closeWindow();
  await expect.poll(() => app.window()).toBe("");

  const long = await hold(gate, `echo ${"again and ".repeat(20)}\necho the hidden end`);
  expect((await desk.notifications.settled("again and")).actions).toEqual(["review", "deny", "default"]);
  expect((await app.menu()).filter((label) => label === "Approve")).toHaveLength(1);
  await desk.notifications.choose("Review");
  await app.shows("the hidden end");
  await app.press("d");
  await app.fill("too long");
  await app.press("Return");
  expect(await long.answer()).toMatchObject({ decision: "deny", reason: expect.stringContaining("too long") });

  await desk.notifications.settled("echo first");
  await desk.notifications.choose("Deny");
  expect((await first.answer()).decision).toBe("deny");
});

test("a write that times out writes nothing, and the client is told why", async () => {
  gate.configure({ timeoutMs: 1000 });
  await until("the shorter timeout", async () => {
    const probe = await hold(gate, "true");
    const [request] = await gate.pending();
    probe.leave();
    await until("its withdrawal", async () => (await gate.pending()).length === 0);
    return request?.timeoutMs !== 300_000;
  });
  expect(await write("e.txt", "late")).toEqual({
    isError: true,
    text: expect.stringMatching(/timed out|nobody answered/i),
  });
  expect(written(gate, "e.txt")).toBeUndefined();
  await expect.poll(displayed).toBe(0);
});
