import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished } from "vitest";
import type { Devices } from "../src/api/wire";
import { newPage } from "./browser";
import { Dashboard, holdDeploy, test } from "./dashboard";
import { airlock } from "./gate";

test("a link works once, leaves the address, and its device can be revoked", async ({ browser, gate, ui }) => {
  await gate.token();
  expect(ui.page.url()).not.toContain("link=");
  await ui.page.reload();
  await ui.go("Devices");
  await ui.sees("This device");
  await ui.expectAccessible();
  await ui.button("New sign-in link").click();
  const link = await ui.page.getByRole("textbox", { name: "Sign-in link" }).inputValue();
  await ui.expectAccessible();
  await ui.button("Done").click();

  const other = new Dashboard(await newPage(browser));
  await other.page.goto(link);
  await other.sees("Welcome to Airlock");
  const otherDevice = ui.page.getByRole("listitem").filter({ hasNotText: /This device|Admin token/ });
  await otherDevice.getByRole("button", { name: "Revoke" }).click();
  await ui.button("Revoke").click();
  await other.sees("This browser was signed out");
  await other.page.goto(link);
  await other.sees(/used|expired/, other.page.getByRole("alert"));
  await other.expectAccessible();
  await other.page.close();

  await ui.go("Settings");
  await ui.button("Sign out").click();
  await ui.sees("Sign in to Airlock");
  const { devices } = await gate.api<Devices>("GET", "/mobile/devices");
  expect(devices.map(({ platform }) => platform)).toEqual(["token"]);
});

test("a pasted admin token signs in and outlives signing out; an agent's does not", async ({ gate, blank: ui }) => {
  await ui.page.goto(gate.running.dashboardUrl);
  const paste = async (text: string) => {
    await ui.page.getByLabel("paste a link").fill(text);
    await ui.press("Enter");
  };
  await paste(gate.running.dashboardUrl);
  await ui.sees("not a token or a whole sign-in link");
  await paste(await gate.token("tester"));
  await ui.sees("An agent's token cannot");
  await paste(` ${await gate.token()} `);
  await ui.go("Settings");
  await ui.button("Sign out").click();
  await ui.sees("Sign in to Airlock");
  expect(await gate.pending()).toEqual([]);
});

test("it works behind a reverse proxy with a path prefix", async ({ gate, blank: ui }) => {
  const prefix = "/tools/airlock";
  const proxy = createServer(({ url = "", method, headers }, response) => {
    if (!url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    const onward = request(gate.running.dashboardUrl + url.slice(prefix.length), { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    response.req.pipe(onward).on("error", () => response.destroy());
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => {
    proxy.close();
    proxy.closeAllConnections();
  });

  const { hash } = new URL(await gate.run("link"));
  await ui.page.goto(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}${prefix}/${hash}`);
  const call = await holdDeploy(gate, "proxied");
  await ui.button("Approve").click();
  expect((await call.answer()).decision).toBe("allow");
});

test("airlock dashboard serves it for a gate elsewhere, across a restart", async ({ gate, blank: ui }) => {
  const env = { AIRLOCK_HOME: `${gate.root}/elsewhere`, AIRLOCK_ADMIN_TOKEN: await gate.token() };
  const site = spawn(airlock, ["dashboard", "--url", gate.running.managementUrl, "--port", "0"], { env });
  onTestFinished(() => void site.kill());
  const link = new URL(String(await once(site.stdout, "data")));
  expect((await fetch(`${link.origin}/mobile/approvals`)).status).toBe(401);

  await ui.page.goto(link.href);
  await ui.sees("Welcome to Airlock");
  await gate.stop();
  await gate.serve();
  const call = await holdDeploy(gate, "from afar");
  await ui.button("Approve").click();
  expect((await call.answer()).decision).toBe("allow");
});
