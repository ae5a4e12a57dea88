const numbers = new Intl.NumberFormat("en");
const clockTime = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dayAndTime = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

export function count(n: number, noun: string) {
  return `${numbers.format(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** A length of time in its largest unit, as in "3 min". */
export function duration(ms: number) {
  const seconds = Math.max(0, ms / 1000);
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return count(Math.round(seconds / 86_400), "day");
}

/** Time left, as in "4:05". */
export function countdown(ms: number) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds > 90 * 60) return duration(ms);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** An instant, with its day unless that is today. */
export function moment(time: string) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? clockTime : dayAndTime).format(date);
}

const statuses: Record<string, string> = {
  approved: "Approved",
  denied: "Denied",
  timeout: "Timed out",
  cancelled: "Withdrawn",
  allowed: "Allowed",
  blocked: "Blocked",
};

export function statusName(status = "") {
  return statuses[status] ?? "Ended";
}

/** Who decided, and from where. */
export function decider({ decidedBy, decidedVia }: { decidedBy?: string; decidedVia?: string }) {
  return decidedBy && (decidedVia ? `${decidedBy} via ${decidedVia}` : decidedBy);
}
