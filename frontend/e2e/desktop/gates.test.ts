// The app finds, starts and keeps its gate: here, detached or elsewhere.

import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Devices } from "../../src/api/wire";
import { airlockDesktop, until } from "../gate";
import { hold, lastSurface, openApp, scratchGate, useDesk } from "./desk";

const desk = useDesk();
const displayed = () => desk.notifications.displayed();

test("a broken config and a taken port are explained, and the gate starts once they are mended", async () => {
  const gate = scratchGate();
  const good = readFileSync(gate.configPath, "utf8");
  writeFileSync(gate.configPath, good.replace('"default": "ask"', '"default": "aks"'));
  const app = openApp(desk.session, gate, "--hidden");
  await app.shows("aks");

  const squatter = createServer().listen(0, "127.0.0.1");
  await once(squatter, "listening");
  const { port } = squatter.address() as AddressInfo;
  writeFileSync(gate.configPath, good.replace('"port": 0', `"port": ${port}`));
  await app.shows(String(port));
  squatter.close();

  await gate.started(app.process);
  await hold(gate, "make mended");
  await app.shows("make mended");
});

test("the app attaches to a running gate, takes over from it, and warns before quitting", async () => {
  const gate = await scratchGate().serve();
  await hold(gate, "make handover");
  const app = openApp(desk.session, gate, "--hidden");
  await expect.poll(displayed).toBe(1);

  await gate.stop("SIGKILL");
  await gate.started(app.process);
  await desk.notifications.settled("make handover");
  expect(await displayed()).toBe(1);

  for (const answer of ["alt+n", "alt+y"]) {
    expect(app.process.exitCode).toBeNull();
    await app.choose("Quit Airlock");
    await app.focus("Quit Airlock.");
    await app.press(answer);
    await expect.poll(() => app.window("Quit Airlock.")).toBe("");
  }
  await expect.poll(() => app.process.exitCode).toBe(0);
  expect(await displayed()).toBe(0);
  await gate.serve();
  expect(await gate.pending()).toHaveLength(1);
});

test("companion mode survives restarts of the gate and of the app, and leaves nothing stale", async () => {
  await desk.session.startKeychain();
  const remote = await scratchGate().serve();
  await remote.token();
  const local = scratchGate();
  let app = openApp(desk.session, local);
  await app.ready;
  await app.focus();
  await app.press("6");
  await app.shows("Sign-in link");
  await app.fill(/http\S+/.exec(await remote.run("link"))?.[0] ?? "", "Tab");
  await app.press("Return");
  await app.item(`Gate: ${remote.running.dashboardUrl}`);
  const { devices } = await remote.api<Devices>("GET", "/mobile/devices");
  expect(devices.map(({ platform }) => platform)).toContain("desktop");
  const folder = join(local.home, "desktop");
  for (const name of readdirSync(folder)) expect(readFileSync(join(folder, name), "utf8")).not.toContain("mobile_");

  await hold(remote, "make stale");
  await hold(remote, "make kept");
  await expect.poll(displayed).toBe(2);
  // The app sleeps through the restart and through the end of one request.
  app.process.kill("SIGSTOP");
  await remote.stop("SIGKILL");
  await remote.serve();
  await remote.decide(await until("the restored request", async () => (await remote.pending())[0]), "denied");
  app.process.kill("SIGCONT");
  await app.item("1 request is waiting");
  await expect.poll(displayed).toBe(1);
  expect((await app.menu()).join()).not.toContain("make stale");

  await app.stop();
  app = openApp(desk.session, local, "--hidden");
  const retried = await hold(remote, "make kept");
  await desk.notifications.settled("make kept");
  await desk.notifications.choose("Approve");
  expect((await retried.answer()).decision).toBe("allow");
  expect(await lastSurface(remote)).toBe("notification");
});

test("with no display the app says so", async () => {
  const home = `AIRLOCK_HOME=${scratchGate().home}`;
  await expect(desk.session.run("env", "-u", "DISPLAY", home, airlockDesktop)).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^airlock: there is no display.*airlock serve.*\n$/),
  });
});
