import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { decideElsewhere, holdDeploy, test } from "./dashboard";

test("the first run connects a coding agent and sends a test request", async ({ gate, ui }) => {
  mkdirSync(join(gate.root, ".claude"));
  gate.configure({ agents: { "claude-code": { default: "ask" } } });
  await ui.go("Status");
  await ui.sees(/reloaded/i);
  await ui.go("Queue");
  await ui.button("Connect Claude Code").click();
  await ui.sees("Claude Code is connected");
  expect(readFileSync(join(gate.root, ".claude/settings.json"), "utf8")).toContain("PreToolUse");
  await ui.expectAccessible();
  await ui.button("Done").click();
  await ui.sees(/^Connected$/);
  await ui.expectAccessible();
  await ui.button("Send a test request").click();
  await ui.button("Approve").click();
  await ui.button("Finish set-up").click();
  await ui.sees("Nothing is waiting");
  await ui.expectAccessible();
});

test("connecting again keeps a hook's deadline", async ({ gate }) => {
  await gate.run("connect", "copilot", "--deadline", "4h");
  await gate.api("POST", "/mobile/setup/clients/copilot");
  expect(readFileSync(join(gate.root, ".copilot/hooks/airlock.json"), "utf8")).toContain("--deadline 4h");
});

test("the history searches, filters, pages, exports and offers to stop asking", async ({ gate, ui }) => {
  const entries = ui.page.locator(".entry");
  const expectEntries = (n: number) => expect.poll(() => entries.count()).toBe(n);
  await ui.go("History");
  await ui.sees("No history yet");
  for (const [target, decision] of [
    ["alpha", "approved"],
    ["beta", "approved"],
    ["gamma", "denied"],
  ] as const) {
    await holdDeploy(gate, target);
    await decideElsewhere(gate, target, decision);
  }
  await expectEntries(3);
  for (let i = 0; i < 50; i++) await gate.hook({ tool: "file/read", input: { path: `file-${i}` } });
  await ui.page.reload();
  await ui.sees("53 calls");
  await ui.sees("3 prompts");
  await entries.first().click();
  await ui.expectAccessible();

  const automatic = ui.page.getByRole("checkbox", { name: "Automatic verdicts" });
  await automatic.check();
  await expectEntries(50);
  await ui.button("Show older").click();
  await expectEntries(53);
  await automatic.uncheck();
  await ui.page.getByLabel("Result").selectOption("Approved");
  await ui.page.getByLabel("Agent", { exact: true }).selectOption("tester");
  await expectEntries(2);
  await ui.page.getByRole("searchbox").fill("gamma");
  await ui.sees("Nothing matches");
  await ui.page.getByRole("searchbox").fill("beta");
  await expectEntries(1);

  for (const [name, lines] of [
    ["Export CSV", 2],
    ["Export JSON Lines", 1],
  ] as const) {
    const [download] = await Promise.all([ui.page.waitForEvent("download"), ui.button(name).click()]);
    const text = readFileSync(await download.path(), "utf8");
    expect(text).toContain("beta");
    expect(text.trim().split("\n")).toHaveLength(lines);
  }

  await ui.button("Stop asking…").click();
  await ui.sees("any call of cloud/deploy", ui.page.getByRole("dialog"));
  await ui.button("Grant").click();
  await ui.sees("Granted.");
  expect((await (await holdDeploy(gate, "delta")).answer()).decision).toBe("allow");
});

test("pausing denies everything until resumed", async ({ gate, ui }) => {
  const waiting = await holdDeploy(gate, "waiting");
  await ui.go("Pause");
  await ui.button("Deny all and pause").click();
  expect((await waiting.answer()).decision).toBe("deny");
  const read = async () => (await (await gate.hook({ tool: "file/read", input: { path: "a" } })).answer()).decision;
  expect(await read()).toBe("deny");
  await ui.page.reload();
  await ui.sees("Paused by");
  await ui.expectAccessible();
  await ui.page.getByRole("main").getByRole("button", { name: "Resume" }).click();
  await expect.poll(read).toBe("allow");
});

describe("with an upstream", () => {
  test.scoped({ options: { files: true } });

  test("the status shows its health, activity and a broken config", async ({ gate, ui }) => {
    await ui.go("Status");
    await ui.sees("Working", ui.page.getByRole("listitem").filter({ hasText: /^files/ }));
    await ui.sees("New approver");
    writeFileSync(gate.configPath, "agents:\n  tester:\n    alow: []\n");
    await ui.sees("airlock.yaml:3", ui.page.getByRole("alert"));
    await ui.page.getByRole("img", { name: "needs attention" }).waitFor();
    await ui.expectAccessible();
  });
});

test("a view that cannot load says so, and tries again", async ({ ui }) => {
  await ui.page.route("**/mobile/grants", (route) => route.fulfill({ status: 502, body: "<h1>Bad gateway</h1>" }));
  await ui.go("Grants");
  await ui.sees("status 502");
  await ui.expectAccessible();
  await ui.page.unrouteAll();
  await ui.button("Try again").click();
  await ui.sees("No grants");
  await ui.press("?");
  await ui.sees("Keyboard shortcuts");
  await ui.expectAccessible();
});

test("notifications are masked, merge in a burst and are taken back; the sound plays", async ({ gate, ui }) => {
  await ui.page.context().grantPermissions(["notifications"]);
  // A headless browser has no screen to look at, so the real classes are watched instead.
  const seen = await ui.page.evaluateHandle(() => {
    const seen = { open: new Map<string, string>(), tones: 0 };
    document.hasFocus = () => false;
    window.Notification = class extends Notification {
      constructor(title: string, options?: NotificationOptions) {
        super(title, options);
        seen.open.set(this.tag, `${this.title}\n${this.body}`);
      }
      override close() {
        seen.open.delete(this.tag);
        super.close();
      }
    };
    window.OscillatorNode = class extends OscillatorNode {
      override start() {
        super.start();
        seen.tones++;
      }
    };
    return seen;
  });
  const open = () => seen.evaluate(({ open }) => [...open.values()]);
  await ui.go("Settings");
  for (const name of ["Notifications", "Sound"]) {
    await ui.page.getByRole("switch", { name }).click();
    await ui.page.getByRole("switch", { name, checked: true }).waitFor();
  }
  expect(await seen.evaluate(({ tones }) => tones)).toBe(1);
  await ui.expectAccessible();

  await gate.hook({ tool: "cloud/login", input: { user: "ann", password: "hunter2" } });
  await expect.poll(open).toEqual([expect.stringMatching(/^tester wants to call cloud\/login\n.*ann/s)]);
  expect((await open()).join()).not.toContain("hunter2");
  for (const target of ["a", "b", "c"]) await holdDeploy(gate, target);
  await expect.poll(open).toEqual(["4 requests waiting\n"]);
  expect(await ui.page.title()).toBe("(4) Airlock");
  for (const request of await gate.pending()) await gate.decide(request, "denied");
  await expect.poll(open).toEqual([]);

  // A request that came while the page was offline is news too.
  await ui.page.route("**/stream?*", (route) => route.abort());
  await gate.stop();
  await gate.serve();
  await holdDeploy(gate, "meanwhile");
  await ui.page.unrouteAll();
  await expect.poll(open).toEqual([expect.stringContaining("meanwhile")]);
});
