import { signal } from "@preact/signals";

let gateAhead = 0;
let ticker: ReturnType<typeof setInterval> | undefined;

// It ticks only while something on screen reads the time, so an idle window never wakes.
const tick = signal(0, {
  watched() {
    ticker = setInterval(() => tick.value++, 1000);
  },
  unwatched: () => clearInterval(ticker),
});

export function setGateTime(now: string) {
  gateAhead = Date.parse(now) - Date.now();
}

/** The time on the gate's clock. It draws the calling component again every second. */
export function tickingTime() {
  void tick.value;
  return Date.now() + gateAhead;
}
