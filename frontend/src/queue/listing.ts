import { signal } from "@preact/signals";

/** Whether the list covers the card. A narrow screen has room for only one of them. */
export const listing = signal(false);

// The width is that in queue.css.
matchMedia("(max-width: 700px)").addEventListener("change", () => {
  listing.value = false;
});
