import { tickingTime } from "../api/clock";
import type { Approval } from "../api/wire";
import { countdown } from "../ui/format";

const urgentTime = 30_000;

/** The time left on the gate's clock, and with `dial` a ring that empties. */
export function Countdown({ request, dial = false }: { request: Approval; dial?: boolean }) {
  if (!request.expiresAt) return <span class="countdown">no limit</span>;
  const deadline = Date.parse(request.expiresAt);
  const left = Math.max(0, deadline - tickingTime());
  const share = left / (deadline - Date.parse(request.createdAt));
  return (
    <span class={left < urgentTime ? "countdown urgent" : "countdown"} role="timer" title="Denied when this runs out">
      {dial && (
        <svg viewBox="0 0 20 20" aria-hidden="true">
          <circle cx="10" cy="10" r="8" />
          <circle cx="10" cy="10" r="8" pathLength="1" stroke-dasharray={`${share} 1`} />
        </svg>
      )}
      {countdown(left)}
      <span class="sr-only"> left</span>
    </span>
  );
}
