// Keeps a key or click that was meant for something else from approving a call.
import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { isTyping } from "../ui/keys";
import { toast } from "../ui/toast";
import { listing } from "./listing";

const guardTime = 500;

// A timer, not a timestamp: input that queued up behind a slow draw is handled before it fires.
function latch() {
  const open = signal(false);
  let timer: ReturnType<typeof setTimeout> | undefined;
  function restart() {
    open.value = false;
    clearTimeout(timer);
    timer = setTimeout(() => {
      open.value = true;
    }, guardTime);
  }
  restart();
  return { open, restart };
}

/** Open once what is on screen has been there long enough to be noticed. */
const sight = latch();
/** Open once the keyboard is known to be aimed at this page, and not in the middle of a sentence. */
const aim = latch();

export const settled = sight.open;
export const restartGuard = sight.restart;

addEventListener("focus", aim.restart);
document.addEventListener("visibilitychange", sight.restart);
addEventListener("keydown", (event) => {
  const stray = event.key.length === 1 && !event.ctrlKey && !event.metaKey && !"adegE".includes(event.key);
  if (stray && !isTyping(event)) aim.restart();
});

/** Restarts the guard when the component appears, and whenever one of `shown` changes. */
export function useGuard(...shown: unknown[]) {
  useLayoutEffect(restartGuard, shown);
}

/** Wraps an approval for a key. */
export function guarded(approve: () => unknown) {
  return () => {
    if (listing.value) toast("Not approved: open the request first.");
    else if (sight.open.value && aim.open.value) approve();
    else toast("Not approved: that was too soon. Look, then press again.");
  };
}
