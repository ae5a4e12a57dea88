// A browser's notifications and sound. The desktop shell makes its own.
import type { Approval } from "../api/wire";
import { titleOf } from "../call/summary";
import { count } from "../ui/format";
import { preference } from "../ui/preference";

export const notifying = preference("notifications");
export const sounding = preference("sound");

const mostNotifications = 3;
const summaryTag = "summary";
const open = new Map<string, Notification>();
let lastChime = 0;

export const canNotify = "Notification" in window;

export async function setNotifying(on: boolean) {
  notifying.value = on && (await Notification.requestPermission()) === "granted";
  if (on && !notifying.value)
    throw new Error("This browser blocks notifications from this site. Allow them in its settings.");
}

/** Tells of new requests. `review` shows a request, or with "" the queue. */
export function announce(requests: Approval[], waiting: number, review: (id: string) => void) {
  const [request] = requests;
  if (!request) return;
  if (sounding.value) chime();
  if (!notifying.value || !canNotify || document.hasFocus()) return;
  const burst = requests.length > 1 || open.size >= mostNotifications || open.has(summaryTag);
  const tag = burst ? summaryTag : request.id;
  // The summary replaces the one before it by its tag.
  if (burst) for (const other of open.keys()) if (other !== tag) close(other);
  const title = burst ? `${count(waiting, "request")} waiting` : titleOf(request);
  // The brief is redacted: a notification can show on a locked screen.
  const body = burst ? "" : request.brief?.lines.join("\n");
  try {
    const notification = new Notification(title, { body, tag, icon: "icon.svg" });
    notification.onclick = () => {
      window.focus();
      review(burst ? "" : request.id);
    };
    open.set(tag, notification);
  } catch {
    notifying.value = false; // phones have the class, but refuse it to pages
  }
}

/** Takes back the notifications of all but the pending requests. */
export function withdraw(pendingIds: string[]) {
  for (const tag of open.keys()) {
    if (tag === summaryTag ? pendingIds.length === 0 : !pendingIds.includes(tag)) close(tag);
  }
}

function close(tag: string) {
  open.get(tag)?.close();
  open.delete(tag);
}

export function chime() {
  if (Date.now() - lastChime < 2000) return;
  lastChime = Date.now();
  const audio = new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: 660 });
  const volume = new GainNode(audio);
  tone.frequency.setValueAtTime(880, 0.12);
  volume.gain.setValueAtTime(0.15, 0).exponentialRampToValueAtTime(0.001, 0.5);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  setTimeout(() => audio.close(), 700);
}
