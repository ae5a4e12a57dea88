import type { Locator } from "playwright-core";
import { expect } from "vitest";
import { phoneSize, windowSize } from "./browser";
import { type Dashboard, decideElsewhere, hold, holdDeploy, test } from "./dashboard";
import type { Gate } from "./gate";

const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
const tricky = `${markup}\u001b[2J\u202etxt.exe\u200b`;
const spelt = `${markup}‹U+001B›[2J‹U+202E›txt.exe‹U+200B›`;

async function expectPlainText(ui: Dashboard) {
  expect(await ui.page.locator("main img, main b").count()).toBe(0);
  expect(await ui.page.locator("body").textContent()).not.toMatch(/(?![\n\t])[\p{Cc}\p{Cf}]/u);
}

test("markup, terminal escapes and bidirectional text are shown as text everywhere", async ({ gate, ui }) => {
  const input = { command: `tool '${tricky}'`, [tricky]: [tricky], timeout: 5 };
  await gate.hook({ tool: "exec/run", input, reason: tricky, session_id: tricky });
  await ui.shows(`tool '${spelt}'`);
  await ui.shows('"timeout": 5');
  await ui.sees(spelt, ui.card.getByRole("figure", { name: "The agent's own claim" }));
  await ui.sees(spelt, ui.card.locator(".facts"));
  await ui.sees("‹U+202E›", ui.rows);
  await expectPlainText(ui);
  await ui.armed();
  await ui.expectAccessible();

  await ui.press("e");
  const editor = ui.page.getByRole("textbox", { name: "Arguments as JSON" });
  expect(await editor.inputValue()).toContain(String.raw`\u001b[2J\u202etxt.exe\u200b`);
  expect(JSON.parse(await editor.inputValue())).toEqual(input);

  await decideElsewhere(gate, "tool", "denied", { reason: tricky });
  await ui.go("History");
  await ui.page.locator(".entry").click();
  await ui.sees(`tool '${spelt}'`, ui.page.locator(".entry-details"));
  await expectPlainText(ui);
});

test("a file edit is a diff, beside its other arguments", async ({ gate, ui }) => {
  await gate.hook({
    tool: "file/edit",
    input: { path: "a.txt", old_string: "keep\nold", new_string: "keep\nnew", replace_all: true },
  });
  await ui.shows("a.txt");
  expect(await ui.card.locator(".diff .line").allTextContents()).toEqual([" keep", "-old", "+new"]);
  await ui.shows('"replace_all": true');
  await ui.armed();
  await ui.expectAccessible();
});

test("a long argument says that there is more, and scrolls to its very end", async ({ gate, ui }) => {
  const content = `${"a line of filler\n".repeat(60_000)}the last line`;
  await gate.hook({ tool: "file/write", input: { content, path: "after-it.txt" } });
  await ui.button("More below").waitFor();
  expect(await ui.card.locator(".field").first().textContent()).toContain("after-it.txt");
  expect(await ui.card.locator(".line").count()).toBeLessThan(1000);
  await expect
    .poll(async () => {
      await ui.card.locator(".scroller").evaluate((area) => area.scrollTo(0, area.scrollHeight));
      return ui.card.locator(".line[data-gutter='60001']").allTextContents();
    })
    .toEqual(["the last line"]);
});

/** Whether nothing covers or clips the middle of an element. */
function inView(target: Locator) {
  return target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

test("a long folder does not push the session out of view", async ({ gate, ui }) => {
  await gate.hook({ tool: "cloud/deploy", input: {}, session_id: "s-1", cwd: "/deep".repeat(800) });
  await ui.shows("s-1");
  expect(await inView(ui.card.getByText("s-1", { exact: true }))).toBe(true);
});

test("a long grant is shown from its start, and its button comes after its end", async ({ gate, ui }) => {
  await hold(gate, Array.from({ length: 15 }, (_, i) => `tool${i}`).join("; "));
  await ui.button("Stop asking…").click();
  expect(await inView(ui.card.locator(".scope li").first())).toBe(true);
  expect(await inView(ui.button("Approve and grant"))).toBe(false);
});

/** Opens the dashboard with its timers stopped, so that a test decides how much time passes. */
async function openStopped(gate: Gate, ui: Dashboard) {
  await ui.page.clock.install({ time: 0 });
  await ui.page.clock.pauseAt(3_600_000);
  await ui.page.goto(await gate.run("link"));
  await ui.sees("Welcome to Airlock");
  await ui.page.clock.runFor(2000);
  const decisions: string[] = [];
  await ui.page.route("**/decision", (route) => {
    decisions.push(route.request().postDataJSON().decision);
    return route.continue();
  });
  return decisions;
}

test("a key or click that was not meant for the card does not approve it", async ({ gate, blank: ui }) => {
  const { clock, keyboard, mouse } = ui.page;
  const decisions = await openStopped(gate, ui);
  const first = await holdDeploy(gate, "first");
  await holdDeploy(gate, "second");
  await ui.sees("2 waiting");

  // As it appears.
  await ui.press("a");
  await ui.button("Approve").click({ force: true });
  // A press that began too soon, however late it ends.
  await mouse.down();
  await keyboard.down("a");
  await clock.runFor(600);
  await mouse.up();
  await keyboard.down("a");
  await keyboard.up("a");
  // As it becomes selected.
  await ui.press("j", "a", "k", "a");
  await clock.runFor(600);
  // As a form closes.
  await ui.press("d", "Escape", "a");
  await clock.runFor(600);
  // In the middle of typing, and behind a dialog.
  await keyboard.type("ban");
  await ui.press("?");
  await clock.runFor(600);
  await ui.press("a", "Escape");
  await ui.page.getByRole("dialog").waitFor({ state: "detached" });
  expect(decisions).toEqual([]);

  await ui.press("a");
  expect((await first.answer()).decision).toBe("allow");
  await ui.shows("second");
  await ui.press("a", "d", "Enter");
  await expect.poll(() => decisions).toEqual(["approved", "denied"]);
});

test("a key does not approve a card that the list covers", async ({ gate, blank: ui }) => {
  await ui.page.setViewportSize(phoneSize);
  const decisions = await openStopped(gate, ui);
  const call = await holdDeploy(gate, "covered");
  await ui.button("1 of 1 waiting").click();
  await ui.page.clock.runFor(600);
  await ui.press("a");
  await ui.sees(/^(Not approved|Approved$)/, ui.page.getByRole("status"));
  expect(decisions).toEqual([]);

  await ui.page.setViewportSize(windowSize);
  await ui.page.locator(".queue:not(.listing)").waitFor();
  await ui.page.clock.runFor(600);
  await ui.press("a");
  expect((await call.answer()).decision).toBe("allow");
});

test("cards stay put under the pointer and the selection, and count down by the gate's clock", async ({
  gate,
  blank: ui,
}) => {
  await openStopped(gate, ui);
  for (const target of ["one", "two", "three"]) await holdDeploy(gate, target);
  await ui.sees("3 waiting");
  // The page's own clock says 1970.
  const secondsLeft = async () => {
    const [, minutes, seconds] = /(\d+):(\d+)/.exec(await ui.card.getByRole("timer").innerText()) ?? [];
    return Number(minutes) * 60 + Number(seconds);
  };
  const before = await secondsLeft();
  expect(Math.abs(before - 300)).toBeLessThan(100);
  await ui.page.clock.runFor(10_000);
  expect(await secondsLeft()).toBe(before - 10);

  const row = ui.rows.filter({ hasText: "three" });
  const place = await row.boundingBox();
  await row.hover();
  await decideElsewhere(gate, "two", "denied");
  await ui.sees("2 waiting");
  await ui.page.clock.runFor(5000);
  expect(await row.boundingBox()).toEqual(place);

  await row.getByRole("button").click();
  await ui.card.hover();
  await decideElsewhere(gate, "one", "approved");
  await holdDeploy(gate, "four");
  await ui.sees("four", ui.rows);
  await ui.page.clock.runFor(5000);
  expect(await row.boundingBox()).toEqual(place);

  // What is being typed must not spill over to the next card.
  await ui.press("d");
  await decideElsewhere(gate, "three", "approved");
  await ui.shows("Approved by");
  await ui.page.clock.runFor(5000);
  await ui.shows("three");
  await ui.press("Escape");
  await ui.shows("four");
  expect(await ui.rows.count()).toBe(1);
});

test("a card stays until the gate confirms, and goes when its caller does", async ({ gate, ui }) => {
  const call = await hold(gate, "deploy");
  await ui.page.route("**/decision", (route) => route.abort());
  await ui.approveBy("a");
  await ui.sees("The gate cannot be reached", ui.card);
  await ui.sees("1 waiting");
  call.leave();
  await ui.card.waitFor({ state: "detached" });
});

test("after kill -9 the page waits, then has the request back", async ({ gate, ui }) => {
  await holdDeploy(gate, "survivor");
  await ui.armed();
  await gate.stop("SIGKILL");
  await ui.sees("Offline, and trying again");
  expect(await ui.button("Approve").isDisabled()).toBe(true);
  await ui.expectAccessible();
  await gate.serve();
  await ui.approveBy("a");
  await ui.card.waitFor({ state: "detached" });
  expect((await (await holdDeploy(gate, "survivor")).answer()).decision).toBe("allow");
});
