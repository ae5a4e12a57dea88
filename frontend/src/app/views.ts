import { signal } from "@preact/signals";

export const views = ["queue", "history", "grants", "devices", "status", "settings"] as const;
type View = (typeof views)[number];

const viewInAddress = () => views.find((name) => location.hash === `#${name}`) ?? "queue";

export const view = signal(viewInAddress());

addEventListener("hashchange", () => {
  view.value = viewInAddress();
});

export function show(next: View) {
  if (view.value === next) return;
  view.value = next;
  history.pushState(null, "", `#${next}`);
}
