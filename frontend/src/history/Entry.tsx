import { useMemo, useState } from "preact/hooks";
import type { Approval } from "../api/wire";
import { Arguments } from "../call/Arguments";
import { Claim, Facts, originOf } from "../call/Context";
import { baseName, headlineOf } from "../call/summary";
import { Text } from "../call/Text";
import { decider, duration, moment, statusName } from "../ui/format";
import { Pill, type Tone } from "../ui/layout";

const tones: Record<string, Tone> = { approved: "good", denied: "bad", blocked: "bad", timeout: "warn" };

const outcomes: Record<string, string> = {
  running: "Running",
  success: "Ran",
  error: "Failed",
  released: "Handed to the agent to run",
  unknown: "Unknown: the gate stopped while it ran",
  not_run: "Not run",
};

function waitOf({ createdAt, resolvedAt, status }: Approval) {
  if (!resolvedAt || status === "allowed" || status === "blocked") return undefined;
  return duration(Date.parse(resolvedAt) - Date.parse(createdAt));
}

/** One past call, which opens to show all that was kept of it. */
export function Entry({ call }: { call: Approval }) {
  const [open, setOpen] = useState(false);
  // The same element on every draw keeps typing in the search box quick under a long list.
  return useMemo(() => {
    const wait = waitOf(call);
    const about = [call.agentId, baseName(call.project ?? ""), call.tool, decider(call), wait && `after ${wait}`];
    return (
      <li>
        <button type="button" class="entry" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Pill tone={tones[call.status ?? ""] ?? "neutral"}>
            {call.editedArgsText ? "Edited" : statusName(call.status)}
          </Pill>
          <span class="headline">{headlineOf(call) || "No arguments"}</span>
          <time dateTime={call.createdAt}>{moment(call.createdAt)}</time>
          <span class="where">
            <Text>{about.filter(Boolean).join(" · ")}</Text>
          </span>
        </button>
        {open && <Details call={call} />}
      </li>
    );
  }, [call, open]);
}

function Details({ call }: { call: Approval }) {
  const outcome = outcomes[call.outcome ?? ""];
  return (
    <div class="entry-details stack">
      <Facts
        facts={{
          "Decided by": decider(call),
          Reason: call.reason === call.context?.reason ? "" : call.reason,
          Answer: call.answer,
          Waited: waitOf(call),
          Outcome: [outcome, call.error].filter(Boolean).join(": "),
          Rule: [call.rule, call.why].filter(Boolean).join(": "),
          ...originOf(call),
        }}
      />
      {call.editedArgsText && (
        <>
          <h2>Approved with this edit</h2>
          <Arguments json={call.editedArgsText} />
          <h2>As the agent sent it</h2>
        </>
      )}
      <Arguments json={call.argsText} causes={call.causes} />
      {call.cut && <p class="muted">The arguments were long, and only this excerpt was kept.</p>}
      <Claim call={call} />
    </div>
  );
}
