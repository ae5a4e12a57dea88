// Times the dashboard in Chromium against a real gate. A time ends when the frame that shows the result is drawn.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { launch, newPage } from "./browser";
import { percentile, report } from "./figures";
import { Gate } from "./gate";

const limitMs = 100;

// These run in the page. They are text because tsx adds calls to its own helpers to named functions.
const afterFrame = "(done) => requestAnimationFrame(() => setTimeout(done))";
const watchKey = `void (window.took = new Promise((resolve) => addEventListener("keydown",
  (key) => (${afterFrame})(() => resolve(performance.now() - key.timeStamp)), { once: true, capture: true })))`;
const watchFor = (
  text: string,
) => `void (window.shown = new Promise((resolve) => new MutationObserver((_, observer) => {
  if (!document.querySelector("article")?.textContent.includes(${JSON.stringify(text)})) return;
  observer.disconnect();
  (${afterFrame})(() => resolve(Date.now()));
}).observe(document.body, { childList: true, subtree: true })))`;

async function timeKeys(page: Page, what: string, keys: string[], rounds: number) {
  const samples: number[] = [];
  for (const key of Array.from({ length: rounds }, () => keys).flat()) {
    await page.evaluate(watchKey);
    await page.keyboard.press(key);
    samples.push(await page.evaluate<number>("window.took"));
  }
  report(`A key with ${what}, median of ${samples.length}`, percentile(samples, 50), limitMs, "ms");
  report(`A key with ${what}, p95`, percentile(samples, 95), limitMs, "ms");
}

async function timeOnce(what: string, action: () => Promise<unknown>) {
  const start = performance.now();
  await action();
  report(what, performance.now() - start, undefined, "ms");
}

const hold = (gate: Gate, command: string) => gate.hook({ tool: "exec/run", input: { command } });

async function firstLoad(gate: Gate, page: Page) {
  const bodies: Promise<Buffer>[] = [];
  page.on("response", (response) => {
    if (response.request().resourceType() !== "fetch") bodies.push(response.body());
  });
  await page.goto(await gate.run("link"));
  await page.getByText("Welcome to Airlock").waitFor();
  const bytes = (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0);
  report("First load, gzipped", bytes / 1000, 150, "KB");
}

async function heldToScreen(gate: Gate, page: Page) {
  await open(gate, page);
  const samples: number[] = [];
  for (let i = 0; i < 50; i++) {
    await page.evaluate(watchFor(`deploy ${i}`));
    const start = Date.now();
    const call = await hold(gate, `deploy ${i}`);
    samples.push((await page.evaluate<number>("window.shown")) - start);
    call.leave();
    await page.getByText("0 waiting").first().waitFor();
  }
  report("Held call to screen, median of 50", percentile(samples, 50), limitMs, "ms");
  report("Held call to screen, p95", percentile(samples, 95), limitMs, "ms");
}

async function longQueue(gate: Gate, page: Page) {
  for (let i = 0; i < 1000; i++) await hold(gate, `deploy --site ${i}`);
  await open(gate, page);
  await page.getByRole("heading", { name: "1000 waiting" }).waitFor();
  await timeKeys(page, "1,000 pending", ["j", "j", "j", "k", "d", "Escape", "e", "Escape", "X", "Escape"], 10);
}

async function hugeArgument(gate: Gate, page: Page) {
  await open(gate, page);
  const size = 5 << 20;
  const line = 'console.log("a line of a large generated file", 12345);\n';
  const inputs = {
    "5 MiB of lines": { path: "big.js", content: line.repeat(size / line.length) },
    "5 MiB on one line": { path: "big.txt", content: "x".repeat(size) },
    "5 MiB of numbers": { name: "points", values: Array.from({ length: size / 8 }, (_, i) => 1_000_000 + i) },
  };
  await hold(gate, "deploy");
  for (const [what, input] of Object.entries(inputs)) {
    const call = await gate.hook({ tool: "data/save", input });
    await page.getByRole("heading", { name: "2 waiting" }).waitFor();
    await timeKeys(page, what, ["j", "PageDown", "d", "Escape", "e", "Escape", "k"], 6);
    call.leave();
    await page.getByRole("listitem").getByText("data/save").waitFor({ state: "detached" });
  }
}

async function longHistory(gate: Gate, page: Page) {
  await hold(gate, "deploy --site shop");
  for (const request of await gate.pending()) await gate.decide(request, "denied");
  await gate.stop();
  execFileSync("go", ["run", "./e2e/longhistory", join(gate.home, "airlock.db"), "1000000"], { stdio: "inherit" });
  await gate.serve();
  await page.goto(await gate.run("link"));
  await page.getByText("Nothing is waiting").waitFor();
  await timeOnce("Opening a history of 1,000,000 rows", async () => {
    await page.keyboard.press("2");
    await page.locator(".entry").first().waitFor();
  });
  await page.getByRole("searchbox").focus();
  await timeKeys(page, "1,000,000 history rows", [..."deploy", ...Array(6).fill("Backspace")], 5);
  await timeOnce("Searching them all for what is not there", async () => {
    await page.getByRole("searchbox").fill("absent");
    await page.getByText("Nothing matches").waitFor();
  });
}

async function open(gate: Gate, page: Page) {
  await page.goto(await gate.run("link"));
  await page.getByRole("heading", { level: 1 }).waitFor();
}

const browser = await launch();
try {
  for (const measure of [firstLoad, heldToScreen, longQueue, hugeArgument, longHistory]) {
    const gate = await new Gate({ files: false }).serve();
    const page = await newPage(browser);
    await measure(gate, page).finally(() => page.close().then(() => gate.close()));
  }
} finally {
  await browser.close();
}
