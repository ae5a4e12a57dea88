// Ties the gate's stream and the shell to the app's state.
import { computed, effect, untracked } from "@preact/signals";
import { changed } from "../api/changes";
import { connect, connection, isLive, type Listener } from "../api/connection";
import { desktop, followShell, keepToken, shell, token } from "../api/host";
import { beginPairing } from "../phone/Pairing";
import { clearPushes, startWorker } from "../phone/push";
import { announce, withdraw } from "../queue/alerts";
import { restartGuard } from "../queue/guard";
import { listing } from "../queue/listing";
import { idsOf, queue } from "../queue/queue";
import { detectFirstRun } from "../setup/Welcome";
import { signInFromAddress, signInProblem } from "./session";
import { show } from "./views";

/** Brings a request into view, or with "" the queue. */
function review(id: string) {
  document.querySelector<HTMLDialogElement>("dialog[open]")?.close();
  show("queue");
  listing.value = false;
  if (id) {
    queue.uncheckAll();
    queue.select(id);
  }
  restartGuard();
}

/** Acts on a sign-in link, a pairing link or the link to a request. */
function followAddress() {
  void signInFromAddress();
  const id = /^#request=(\w*)$/.exec(location.hash)?.[1];
  if (beginPairing(location.hash) || id !== undefined)
    history.replaceState(null, "", location.pathname + location.search);
  if (id !== undefined) review(id);
}

const listener: Listener = {
  snapshot(requests) {
    const newcomers = queue.reconcile(requests);
    announce(newcomers, requests.length, review);
    detectFirstRun().catch(() => {}); // the plain empty queue will do
  },
  held(request) {
    queue.add(request);
    announce([request], queue.pending.value.length, review);
  },
  resolved: (message) => queue.end([message.id ?? ""], message),
};

export function start() {
  followShell(review);
  startWorker(review).catch(() => {}); // turning pushes on says so
  followAddress();
  addEventListener("hashchange", followAddress);

  // Which gate this is, and as whom. Undefined while there is none to follow.
  const identity = computed(() => (desktop ? shell.value?.remote : token.value || undefined));
  effect(() => {
    const following = identity.value !== undefined;
    return untracked(() => {
      queue.reset();
      changed();
      return following ? connect(listener) : undefined;
    });
  });

  effect(() => {
    if (desktop || connection.value.state !== "refused" || !token.peek()) return;
    signInProblem.value = "This browser was signed out. A new link signs it in again.";
    keepToken("");
  });

  effect(() => {
    const ids = idsOf(queue.pending.value);
    document.title = ids.length ? `(${ids.length}) Airlock` : "Airlock";
    withdraw(ids);
    if (isLive()) clearPushes(ids).catch(() => {}); // the queue is right either way
  });
}
