import { createECDH, randomBytes } from "node:crypto";
import type { Browser, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import type { Approvals, Devices } from "../src/api/wire";
import { newPage, phoneSize } from "./browser";
import { Dashboard, holdDeploy, test } from "./dashboard";
import { type Gate, until } from "./gate";

test.scoped({ options: { files: false, proxy: "https://gate.example" } });

const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Safari/604.1";

/** Safari or the installed app on an iPhone, each with storage of its own. */
async function phoneOf(browser: Browser, { installed }: { installed: boolean }) {
  const permissions = ["notifications", "clipboard-read", "clipboard-write"];
  const options = { viewport: phoneSize, userAgent: iPhone, isMobile: true, hasTouch: true, permissions };
  const ui = new Dashboard(await newPage(browser, options));
  if (installed) {
    await ui.page.addInitScript(
      "const match = matchMedia; matchMedia = (query) => match(query.includes('standalone') ? 'all' : query)",
    );
  }
  onTestFinished(async () => {
    await ui.page.close();
    expect(ui.errors).toEqual([]);
  });
  return ui;
}

/** The pairing link, at the address where the proxy would lead. */
async function pairingLink(gate: Gate) {
  return (await gate.run("pair")).replace("https://gate.example", gate.running.dashboardUrl);
}

/** Stands in for the browser's push service, with an endpoint that the gate must refuse: its own port. */
function standInForPushService(page: Page, gate: Gate) {
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  const json = JSON.stringify({ endpoint: gate.running.agentUrl.replace("http", "https"), expirationTime: null, keys });
  return page.addInitScript(`PushManager.prototype.subscribe = async () => ({ toJSON: () => (${json}) })`);
}

async function deliverPush(page: Page, message: object) {
  const devtools = await page.context().newCDPSession(page);
  const registered = new Promise<string>((resolve) =>
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => {
      if (first) resolve(first.registrationId);
    }),
  );
  await devtools.send("ServiceWorker.enable");
  const push = { origin: new URL(page.url()).origin, registrationId: await registered, data: JSON.stringify(message) };
  await devtools.send("ServiceWorker.deliverPushMessage", push);
}

const notificationsOf = (page: Page) =>
  page.evaluate(async () => (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title }) => title));

/** On a busy machine a push now and then leaves no notification, so it is sent until one shows. */
async function expectPushShown(page: Page, title: string, id: string) {
  const shownAfterPush = async () => {
    await deliverPush(page, { title, body: "", tag: id, request: id });
    await page.waitForTimeout(500);
    return notificationsOf(page);
  };
  await expect.poll(shownAfterPush).toEqual([title]);
}

test("an iPhone pairs its installed app, and approves", async ({ browser, gate, ui }) => {
  await ui.go("Devices");
  await ui.button("Pair a phone").click();
  await ui.page.getByRole("img", { name: "QR code" }).waitFor();
  await ui.expectAccessible();

  const safari = await phoneOf(browser, { installed: false });
  await safari.page.goto(await pairingLink(gate));
  await safari.sees("Add to Home Screen");
  expect(safari.page.url()).not.toContain("pair=");
  await safari.expectAccessible();
  await safari.button("Copy the link").tap();
  await safari.sees("Copied");

  const app = await phoneOf(browser, { installed: true });
  await app.page.goto(gate.running.dashboardUrl);
  await app.button("Paste the pairing link").tap();
  await app.page.getByLabel("The name on").fill("Ada's iPhone");
  await app.button("Pair").tap();
  await app.sees("This device");
  await app.expectAccessible();
  expect(await app.page.getByRole("button", { name: /Pair a phone|New sign-in link/ }).count()).toBe(0);
  await ui.page.getByRole("dialog").waitFor({ state: "hidden" });
  await ui.sees("Ada's iPhone", ui.page.getByRole("listitem"));

  await safari.button("Pair this tab, with no notifications").tap();
  await safari.sees("already used");

  await holdDeploy(gate, "staging");
  const call = await holdDeploy(gate, "production");
  await app.page.goto(`${gate.running.dashboardUrl}/?anew#request=${(await gate.pending())[1]?.id}`);
  await app.shows("production");
  await app.armed();
  await app.card.locator(".primary").tap();
  expect((await call.answer()).decision).toBe("allow");
  const { approvals } = await gate.api<Approvals>("GET", "/mobile/approvals/history");
  expect(approvals[0]?.decidedBy).toBe("Ada's iPhone");
});

test("a push shows, opens its request on a tap, and is cleared", async ({ browser, gate }) => {
  const app = await phoneOf(browser, { installed: true });
  await standInForPushService(app.page, gate);
  await app.page.goto(await pairingLink(gate));
  await app.button("Pair").tap();
  await app.button("Turn on").tap();
  await app.button("Test push").tap();
  await app.sees("Not delivered: its endpoint is not on the public internet");

  await holdDeploy(gate, "staging");
  await holdDeploy(gate, "production");
  const [first, second] = await gate.pending();
  if (!first || !second) throw new Error("the calls were not held");
  await expectPushShown(app.page, "second", second.id);
  const worker = await until("the service worker", () => app.page.context().serviceWorkers()[0]);
  await worker.evaluate(`registration.getNotifications().then(([notification]) => {
    dispatchEvent(Object.assign(new NotificationEvent("notificationclick", { notification }), { waitUntil: (p) => p.catch(() => {}) }))
  })`);
  await app.shows("production");

  await expectPushShown(app.page, "first", first.id);
  await gate.decide(first, "denied");
  await expect.poll(() => notificationsOf(app.page)).toEqual([]);

  await app.go("Devices");
  await app.button("Turn off").tap();
  await app.button("Turn on").waitFor();
  expect((await gate.api<Devices>("GET", "/mobile/devices")).devices.some(({ push }) => push)).toBe(false);

  await gate.stop();
  await app.page.reload();
  await app.sees("Is Tailscale on");
});
