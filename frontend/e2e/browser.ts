import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";

function findChromium() {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((dir) => join(dir, name)),
  );
  const onMac = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  const found = process.env.CHROMIUM ?? [...onPath, ...onMac].find((path) => existsSync(path));
  if (!found) throw new Error("Chromium was not found: install it, or set CHROMIUM to its path");
  return found;
}

export function launch() {
  return chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });
}

export const windowSize = { width: 900, height: 680 };
export const phoneSize = { width: 390, height: 780 };

/** A page in a browser profile of its own. */
export async function newPage(browser: Browser, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: windowSize, ...options });
  page.setDefaultTimeout(30_000);
  return page;
}
