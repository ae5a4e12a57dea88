// A desktop with no tray.

import { expect, test } from "vitest";
import { openApp, scratchGate, useDesk } from "./desk";

const desk = useDesk({ panel: false });

test("the window opens even at login, and closing it quits", async () => {
  const gate = scratchGate();
  const app = openApp(desk.session, gate, "--hidden");
  await gate.started(app.process);
  await app.closeWindow();
  await expect.poll(() => app.process.exitCode).toBe(0);
});
