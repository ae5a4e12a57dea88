// This browser's Web Push subscription, and the notifications that it brought.
import { signal } from "@preact/signals";
import { remove, request } from "../api/client";
import { desktop } from "../api/host";
import { installed } from "./device";

const workers = desktop ? undefined : navigator.serviceWorker;
export const canPush = workers !== undefined && "PushManager" in window;

const registration = signal<ServiceWorkerRegistration | undefined>(undefined);

async function register() {
  await workers?.register("worker.js");
  registration.value = await workers?.ready;
}

/** Starts the service worker where it has a job. `review` shows the request of a notification that was tapped. */
export async function startWorker(review: (id: string) => void) {
  if (!workers) return;
  workers.onmessage = ({ data }) => review(data.review);
  if (installed || (await workers.getRegistration())) await register();
}

/** Call it straight from a tap: iOS asks for permission at no other time. */
export async function subscribe(key: string) {
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("Notifications from Airlock are blocked. Allow them in this device's settings.");
  }
  await register();
  const manager = registration.value?.pushManager;
  if (!manager) throw new Error("This browser cannot get pushes.");
  // An earlier one may be dead, or bound to another gate's key.
  await (await manager.getSubscription())?.unsubscribe();
  const subscription = await manager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  await request("mobile/device", { method: "PUT", body: JSON.stringify({ subscription }) });
}

export async function unsubscribe() {
  await remove("mobile/device/push");
  await (await registration.value?.pushManager.getSubscription())?.unsubscribe();
}

/** Takes back the pushes about all but the pending requests, and corrects the badge. */
export async function clearPushes(pendingIds: string[]) {
  const shown = await registration.value?.getNotifications?.();
  for (const notification of shown ?? []) {
    if (notification.data && !pendingIds.includes(notification.data)) notification.close();
  }
  if (shown) await navigator.setAppBadge?.(pendingIds.length);
}
