import { signal } from "@preact/signals";

/** An on-or-off choice that this browser remembers. */
export function preference(name: string) {
  const key = `airlock.${name}`;
  const on = signal(localStorage.getItem(key) === "true");
  on.subscribe((value) => (value ? localStorage.setItem(key, "true") : localStorage.removeItem(key)));
  return on;
}
