import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { phoneSize } from "./browser";
import { hold, holdDeploy, test } from "./dashboard";

describe("the official MCP client and the filesystem server", () => {
  test.scoped({ options: { files: true } });

  test("a read passes, and writes are approved, edited, denied and timed out", async ({ gate, ui }) => {
    const call = await gate.mcp();
    const path = (name: string) => join(gate.project, name);
    const write = (name: string) => call("write_file", { path: path(name), content: "from the agent" });
    writeFileSync(path("seed.txt"), "hello");
    expect(await call("read_text_file", { path: path("seed.txt") })).toEqual({ isError: false, text: "hello" });

    const approved = write("approved.txt");
    await ui.shows("approved.txt");
    expect(existsSync(path("approved.txt"))).toBe(false);
    await ui.approveBy("a");
    expect((await approved).isError).toBe(false);
    expect(readFileSync(path("approved.txt"), "utf8")).toBe("from the agent");

    const edited = write("edited.txt");
    await ui.shows("edited.txt");
    await ui.press("e", "ControlOrMeta+a");
    await ui.page.keyboard.type("a person's\ntext, déjà vu");
    await ui.approveBy("Control+Enter");
    expect((await edited).isError).toBe(false);
    expect(readFileSync(path("edited.txt"), "utf8")).toBe("a person's\ntext, déjà vu");

    const denied = write("denied.txt");
    await ui.shows("denied.txt");
    await ui.press("d");
    await ui.page.keyboard.type("a bad idea\n");
    expect(await denied).toEqual({ isError: true, text: expect.stringContaining("a bad idea") });

    gate.configure({ timeoutMs: 300 });
    await ui.go("Status");
    await ui.sees(/reloaded/i);
    expect(await write("late.txt")).toEqual({ isError: true, text: expect.stringContaining("nobody answered") });
    expect([path("denied.txt"), path("late.txt")].filter(existsSync)).toEqual([]);

    await ui.go("History");
    const entries = ui.page.locator(".entry");
    await expect
      .poll(() => entries.locator(".pill").allTextContents())
      .toEqual(["Timed out", "Denied", "Edited", "Approved"]);
    await entries.nth(2).click();
    const details = ui.page.locator(".entry-details");
    for (const text of ["via dashboard", "Ran", "a person's", "from the agent"]) await ui.sees(text, details);
  });
});

test("an edit keeps the numbers and keys that it leaves alone, and bad JSON is not sent", async ({ gate, ui }) => {
  const input = '{"b":12345678901234567890,"2":1.10,"__proto__":{"x":1e400},"note":"old"}';
  const call = await gate.hook({ tool: "bank/pay", input });
  await ui.shows("12345678901234567890");
  await ui.press("e");
  const editor = ui.page.getByRole("textbox", { name: "Arguments as JSON" });
  const text = await editor.inputValue();
  await editor.fill(text.slice(0, -1));
  await ui.sees("Not valid JSON");
  await ui.press("Control+Enter");
  await editor.fill(text.replace('"note": "old"', '"note": 1, "note": 2'));
  await ui.approveBy("Control+Enter");
  await ui.sees("duplicate");
  await ui.expectAccessible();
  await editor.fill(text.replace("old", "new"));
  await ui.approveBy("Control+Enter");
  expect(await call.text).toContain(input.replace("old", "new"));
});

describe("with a denied command", () => {
  test.scoped({
    options: {
      files: false,
      agents: {
        tester: { default: "ask", allow: ["exec/run"], exec: { default: "ask", allow: ["echo *"], deny: ["shred *"] } },
      },
    },
  });

  test("the offending part is marked, and an edit cannot pass a deny", async ({ gate, ui }) => {
    const call = await hold(gate, "echo ready && deploy --now");
    await ui.shows("wants to run a command");
    expect((await ui.card.locator("mark").allTextContents()).join("")).toBe("deploy --now");
    await ui.press("e");
    const command = ui.page.getByRole("textbox", { name: "command" });
    await command.fill("shred notes");
    await ui.approveBy("Control+Enter");
    await ui.sees("The edit is", ui.page.getByRole("alert"));
    expect(await command.inputValue()).toBe("shred notes");
    await ui.press("Escape", "d", "Enter");
    expect((await call.answer()).decision).toBe("deny");
  });
});

test("many reasons fold away, and all can be shown", async ({ gate, ui }) => {
  await hold(gate, "one; two; three; four; five; six");
  const reasons = ui.page.getByRole("list", { name: "Why it was held" });
  await ui.button("Show 3 more reasons").click();
  await ui.sees("six", reasons);
});

test("a grant shows its scope first, clears calls like it, and can be revoked", async ({ gate, ui }) => {
  const calls = [await holdDeploy(gate, "one"), await holdDeploy(gate, "two")];
  await ui.sees("2 waiting");
  await ui.press("g");
  await ui.shows(`tester works in ${gate.project}, for this session`);
  await ui.shows("any call of cloud/deploy");
  await ui.page.getByRole("radio", { name: "1 hour" }).check();
  await ui.shows("for one hour");
  await ui.armed();
  await ui.expectAccessible();
  await ui.button("Approve and grant").click();
  for (const call of calls) expect((await call.answer()).decision).toBe("allow");
  expect((await (await holdDeploy(gate, "three")).answer()).decision).toBe("allow");

  await ui.go("Grants");
  await ui.sees(/(59|60) min left/);
  await ui.expectAccessible();
  await ui.button("Revoke").click();
  await ui.sees("No grants");
  await holdDeploy(gate, "four");
  expect(await gate.pending()).toHaveLength(1);
});

test("several at once: only what has been on screen is approved", async ({ gate, ui }) => {
  for (let i = 0; i < 12; i++) await holdDeploy(gate, `site-${i}`);
  await ui.sees("12 waiting");
  await ui.press("X");
  await ui.shows("not yet seen");
  await ui.armed();
  await ui.expectAccessible();
  const onScreen = await ui.card
    .locator(".batch-call")
    .evaluateAll(
      (calls) =>
        calls.filter(
          (call) =>
            call.getBoundingClientRect().bottom + 21 < (call.closest(".scroller")?.getBoundingClientRect().bottom ?? 0),
        ).length,
    );
  expect(onScreen).toBeGreaterThan(0);
  await ui.press("a");
  await ui.sees(`${12 - onScreen} waiting`);
  expect((await gate.pending())[0]?.argsText).toContain(`site-${onScreen}`);
  await ui.press("d", "Enter");
  await expect.poll(() => gate.pending()).toEqual([]);
});

test("at phone width nothing overflows, and the list and the card take turns", async ({ gate, ui }) => {
  await ui.page.setViewportSize(phoneSize);
  await hold(gate, `curl https://example.com/${"long".repeat(60)}`);
  const second = await holdDeploy(gate, "second");
  await ui.button("1 of 2 waiting").click();
  await ui.expectAccessible();
  await ui.rows.nth(1).getByRole("button").click();
  await ui.shows("second");
  await ui.button("Approve").click();
  expect((await second.answer()).decision).toBe("allow");
  for (const view of ["Queue", "History", "Grants", "Devices", "Status", "Settings"]) {
    await ui.go(view);
    await ui.page.getByText("Loading…").first().waitFor({ state: "detached" });
    const tooWide = await ui.page
      .locator("html, nav, .scroller")
      .evaluateAll((areas) => areas.filter((area) => area.scrollWidth > area.clientWidth).length);
    expect({ view, tooWide }).toEqual({ view, tooWide: 0 });
  }
});
