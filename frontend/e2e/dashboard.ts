// The fixtures of the browser tests: for each test a gate of its own, and a page signed in to it.
import axe from "axe-core";
import type { Browser, Locator, Page } from "playwright-core";
import { test as base, expect } from "vitest";
import { launch, newPage } from "./browser";
import { Gate, type Options } from "./gate";

export class Dashboard {
  readonly card: Locator;
  readonly rows: Locator;
  readonly errors: string[] = [];

  constructor(readonly page: Page) {
    this.card = page.getByRole("article");
    this.rows = page.getByRole("list", { name: "Requests" }).getByRole("listitem");
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.errors.push(message.text());
    });
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async sees(text: string | RegExp, within: Locator | Page = this.page) {
    await within.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits until the card shows some text. */
  async shows(text: string) {
    await this.card.filter({ hasText: text }).waitFor();
  }

  async press(...keys: string[]) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async go(view: string) {
    await this.page.getByRole("navigation").getByRole("button", { name: view }).click();
  }

  /** Waits until an approval would be taken. */
  async armed() {
    await this.card.locator(".primary[aria-disabled=false]").waitFor();
  }

  async approveBy(key: string) {
    await this.armed();
    await this.press(key);
  }

  /** Fails on any serious finding of axe-core, in light or dark. */
  async expectAccessible() {
    if (!(await this.page.evaluate(() => "axe" in window))) await this.page.evaluate(axe.source);
    await this.page.evaluate(() => Promise.allSettled(document.getAnimations().map(({ finished }) => finished)));
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      const rules: axe.RunOptions = { resultTypes: ["violations"] };
      if (colorScheme === "dark") rules.runOnly = ["color-contrast"];
      const { violations } = await this.page.evaluate<axe.AxeResults>(`axe.run(${JSON.stringify(rules)})`);
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme} ${id}: ${node.html}`))).toEqual([]);
    }
  }
}

interface Fixtures {
  browser: Browser;
  options: Options;
  gate: Gate;
  /** A page that has not been anywhere yet. */
  blank: Dashboard;
  ui: Dashboard;
}

export const test = base.extend<Fixtures>({
  browser: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const browser = await launch();
      await use(browser);
      await browser.close();
    },
    { scope: "file" },
  ],
  options: { files: false },
  gate: async ({ options }, use) => {
    const gate = await new Gate(options).serve();
    await use(gate);
    await gate.close();
  },
  blank: async ({ browser }, use) => {
    const dashboard = new Dashboard(await newPage(browser));
    await use(dashboard);
    await dashboard.page.close();
    expect(dashboard.errors).toEqual([]);
  },
  ui: async ({ gate, blank }, use) => {
    await blank.page.goto(await gate.run("link"));
    await blank.sees("Welcome to Airlock");
    await use(blank);
  },
});

/** Holds a shell command. */
export function hold(gate: Gate, command: string) {
  return gate.hook({ tool: "exec/run", input: { command }, session_id: "s-1" });
}

/** Holds a call of a tool that no rule looks into, so that only its name decides. */
export function holdDeploy(gate: Gate, target: string) {
  return gate.hook({ tool: "cloud/deploy", input: { target }, session_id: "s-1" });
}

/** Decides a pending request from outside the page. */
export async function decideElsewhere(gate: Gate, text: string, decision: "approved" | "denied", more?: object) {
  const request = (await gate.pending()).find(({ argsText }) => argsText?.includes(text));
  if (!request) throw new Error(`no pending request has ${text}`);
  await gate.decide(request, decision, more);
}
