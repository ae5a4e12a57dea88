import { batch } from "@preact/signals";
import { hasStatus, messageOf, post } from "../api/client";
import { isLive } from "../api/connection";
import { surface } from "../api/host";
import type { Decision, Decisions, Result } from "../api/wire";
import { compact } from "../call/json";
import { count, statusName } from "../ui/format";
import { toast } from "../ui/toast";
import { type Card, idsOf, queue } from "./queue";

export function canDecide(card: Card | undefined) {
  return card !== undefined && !card.ending && !card.sending && isLive();
}

/** Sends a decision on one request. `edit` is the new arguments, as valid JSON text. */
export async function decide(id: string, decision: Omit<Decision, "args">, edit?: string) {
  if (!canDecide(queue.find(id))) return;
  const fields = JSON.stringify({ ...decision, surface });
  const body = edit === undefined ? fields : `${fields.slice(0, -1)},"args":${compact(edit)}}`;
  await submit([id], `mobile/approvals/${encodeURIComponent(id)}/decision`, body, decision.decision, (result) => {
    const cleared = result.approved?.filter((other) => other !== id).length;
    if (decision.answer) return "Answered";
    if (decision.allow) return `Approved and granted${cleared ? `, which also approved ${cleared} more` : ""}`;
    return edit === undefined ? statusName(decision.decision) : "Approved with your edit";
  });
}

/** Sends one decision on several requests, each of which was shown if it is an approval. */
export async function decideAll(cards: Card[], decision: string, reason?: string) {
  const ids = idsOf(cards.filter(canDecide));
  if (ids.length === 0) return;
  const body: Decisions = { ids, decision, reason, include_flagged: true, surface };
  await submit(ids, "mobile/approvals/decisions", body, decision, ({ skipped = [] }) => {
    const done = `${statusName(decision)} ${count(ids.length - skipped.length, "request")}`;
    return skipped.length ? `${done}; ${skipped.length} skipped` : done;
  });
}

async function submit(ids: string[], path: string, body: object | string, status: string, say: (r: Result) => string) {
  queue.update(ids, { sending: true, failure: undefined });
  try {
    const result = await post<Result>(path, body);
    const decided = ids.filter((id) => !result.skipped?.includes(id));
    batch(() => {
      queue.end(decided, { result: status });
      queue.dismiss(ids);
    });
    toast(say(result));
  } catch (error) {
    const ended = ids.length === 1 && hasStatus(error, 409);
    queue.update(ids, { sending: false, failure: ended ? undefined : messageOf(error) });
    if (!ended) return;
    queue.end(ids, {});
    toast(messageOf(error), "error");
  }
}
