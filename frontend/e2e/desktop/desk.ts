// What the test files share: a whole desktop, and gates and apps that end with their test.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, onTestFailed, onTestFinished } from "vitest";
import type { Approvals } from "../../src/api/wire";
import { Gate, type Options } from "../gate";
import { App } from "./app";
import { Notifications } from "./notifications";
import { Session } from "./session";

/** Starts a desktop for the tests of this file. */
export function useDesk({ panel = true } = {}) {
  const desk = {} as { session: Session; notifications: Notifications };
  beforeAll(async () => {
    desk.session = await Session.start();
    if (panel) await desk.session.startPanel();
    desk.notifications = await Notifications.start(desk.session);
  });
  beforeEach(() => desk.notifications.forget());
  afterAll(() => desk.session?.close());
  return desk;
}

export function scratchGate(options: Options = { files: false }): Gate {
  const gate = new Gate(options);
  onTestFinished(() => gate.close());
  return gate;
}

export function openApp(session: Session, gate: Gate, ...args: string[]): App {
  const app = new App(session, gate.home, ...args);
  onTestFailed(() => console.error(app.log));
  onTestFinished(() => app.stop());
  return app;
}

/** Holds a shell command, which runs nothing whatever the answer. */
export function hold(gate: Gate, command: string) {
  return gate.hook({ tool: "exec/run", input: { command }, session_id: "7f3a9c21-0001" });
}

/** Where the latest request was answered. */
export async function lastSurface(gate: Gate) {
  return (await gate.api<Approvals>("GET", "/mobile/approvals/history")).approvals[0]?.decidedVia;
}

/** The content of a file in the gate's project, if there is one. */
export function written(gate: Gate, name: string) {
  const path = join(gate.project, name);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}
