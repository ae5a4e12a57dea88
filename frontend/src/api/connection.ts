import { batch, signal } from "@preact/signals";
import { changed } from "./changes";
import { hasStatus, messageOf, request } from "./client";
import { setGateTime } from "./clock";
import { eventReader } from "./events";
import { readStream } from "./host";
import type { Approval, Message, Pause } from "./wire";

export type Connection = { state: "connecting" | "live" } | { state: "offline" | "refused"; reason: string };

export const connection = signal<Connection>({ state: "connecting" });
export const pause = signal<Pause | undefined>(undefined);

export const isLive = () => connection.value.state === "live";

export interface Listener {
  /** All that is pending. Whatever else was known has ended. */
  snapshot(requests: Approval[]): void;
  held(request: Approval): void;
  resolved(message: Message): void;
}

// The gate pings every 25 s.
const longestSilence = 60_000;
const longestRetryDelay = 3000;

/** Follows the gate's stream, reconnecting until the returned function is called. */
export function connect(listener: Listener) {
  const closing = new AbortController();
  const { signal } = closing;
  connection.value = { state: "connecting" };
  void (async () => {
    for (let delay = 0; !signal.aborted; ) {
      await follow(listener, signal);
      if (signal.aborted) return;
      delay = isLive() ? 200 : Math.min(2 * delay + 200, longestRetryDelay);
      if (isLive()) connection.value = { state: "offline", reason: "The connection to the gate was lost." };
      const diagnosis = await diagnose();
      if (signal.aborted) return;
      connection.value = diagnosis;
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  })();
  return () => closing.abort();
}

async function follow(listener: Listener, closing: AbortSignal) {
  const attempt = new AbortController();
  const giveUp = () => attempt.abort();
  closing.addEventListener("abort", giveUp, { signal: attempt.signal });
  let silence = setTimeout(giveUp, longestSilence);
  // A phone freezes the page and its timers, and may come back to a connection that is dead.
  let heard = Date.now();
  const onWaking = () => Date.now() - heard > longestSilence / 2 && giveUp();
  document.addEventListener("visibilitychange", onWaking, { signal: attempt.signal });
  const read = eventReader();
  const receive = receiver(listener);
  await readStream((text) => {
    heard = Date.now();
    clearTimeout(silence);
    silence = setTimeout(giveUp, longestSilence);
    batch(() => read(text).forEach(receive));
  }, attempt.signal).catch(() => {}); // diagnose finds out why
  clearTimeout(silence);
  giveUp();
}

function receiver(listener: Listener) {
  let snapshot: Approval[] | undefined = [];
  return (message: Message) => {
    switch (message.type) {
      case "new":
        if (message.request && snapshot) snapshot.push(message.request);
        else if (message.request) listener.held(message.request);
        break;
      case "resolved":
        listener.resolved(message);
        changed("history");
        break;
      case "ready":
        if (message.now) setGateTime(message.now);
        listener.snapshot(snapshot ?? []);
        snapshot = undefined;
        pause.value = message.pause;
        connection.value = { state: "live" };
        changed();
        break;
      case "pause":
        pause.value = message.pause;
        break;
      case "activity":
        changed("activity");
        break;
      case "changed":
        changed(message.topic);
    }
  };
}

async function diagnose(): Promise<Connection> {
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), 10_000);
  try {
    await request("health", { signal: impatience.signal });
    return { state: "offline", reason: "The gate's event stream was interrupted." };
  } catch (error) {
    return { state: hasStatus(error, 401) ? "refused" : "offline", reason: messageOf(error) };
  } finally {
    clearTimeout(timer);
  }
}
