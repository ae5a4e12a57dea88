import { useState } from "preact/hooks";
import { useFetched } from "../api/changes";
import { post } from "../api/client";
import type { Bucket, Prompt, Stats } from "../api/wire";
import { baseName } from "../call/summary";
import { Text } from "../call/Text";
import { defaultAllowance, GrantTerms } from "../grants/GrantTerms";
import { ActionButton, Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { count, moment } from "../ui/format";
import { Item, Problem } from "../ui/layout";
import { toast } from "../ui/toast";

const periods = [
  { name: "Day", hours: 24, buckets: 24 },
  { name: "Week", hours: 168, buckets: 28 },
  { name: "Month", hours: 720, buckets: 30 },
] as const;

const mostPrompts = 3;

/** How often agents called and asked, and which questions keep coming back. */
export function Insights() {
  const [period, setPeriod] = useState<(typeof periods)[number]>(periods[0]);
  const [offered, setOffered] = useState<Prompt>();
  const stats = useFetched<Stats>(`mobile/stats?hours=${period.hours}&buckets=${period.buckets}`, "history", "grants");
  const { buckets = [], frequent = [] } = stats.data ?? {};
  const total = (of: "calls" | "prompts") => buckets.reduce((sum, bucket) => sum + bucket[of], 0);
  return (
    <div class="insights">
      <section class="panel" aria-label="Calls over time">
        <header>
          <p class="legend">
            <span class="calls">{count(total("calls"), "call")}</span>
            <span class="prompts">{count(total("prompts"), "prompt")}</span>
          </p>
          <div class="segments">
            {periods.map((choice) => (
              <button
                key={choice.name}
                type="button"
                aria-pressed={choice === period}
                onClick={() => setPeriod(choice)}
              >
                {choice.name}
              </button>
            ))}
          </div>
        </header>
        {stats.error ? <Problem>{stats.error}</Problem> : <Chart buckets={buckets} />}
      </section>
      <section class="panel frequent">
        <h2>Most often approved</h2>
        {frequent.length === 0 && (
          <p class="muted">What you approve again and again appears here, with an offer to stop asking.</p>
        )}
        <ul>
          {frequent.slice(0, mostPrompts).map((prompt) => (
            <Item
              key={prompt.approvalId}
              name={
                <Text>
                  {prompt.offer.map((scope) => (scope.kind === "command" ? scope.value : scope.label)).join(", ")}
                </Text>
              }
              detail={
                <Text>
                  {[count(prompt.count, "time"), prompt.agentId, baseName(prompt.project ?? "")]
                    .filter(Boolean)
                    .join(" · ")}
                </Text>
              }
            >
              <Button look="quiet" onClick={() => setOffered(prompt)}>
                Stop asking…
              </Button>
            </Item>
          ))}
        </ul>
      </section>
      {offered && <Offer prompt={offered} close={() => setOffered(undefined)} />}
    </div>
  );
}

function Chart({ buckets }: { buckets: Bucket[] }) {
  const tallest = Math.max(1, ...buckets.map((bucket) => bucket.calls));
  const height = (n: number) => (n ? `max(3px, ${(100 * n) / tallest}%)` : 0);
  return (
    <>
      <div
        class="chart"
        role="img"
        aria-label={`Calls and prompts over time. The busiest span had ${count(tallest, "call")} at most.`}
      >
        {buckets.map(({ start, calls, prompts }) => (
          <div key={start} title={`${moment(start)}: ${count(calls, "call")}, ${count(prompts, "prompt")}`}>
            <div class="calls" style={{ height: height(calls) }} />
            <div class="prompts" style={{ height: height(prompts) }} />
          </div>
        ))}
      </div>
      <p class="axis">
        <span>{buckets[0] && moment(buckets[0].start)}</span>
        <span>now</span>
      </p>
    </>
  );
}

function Offer({ prompt, close }: { prompt: Prompt; close: () => void }) {
  const [allowance, setAllowance] = useState(defaultAllowance(prompt));
  async function grant() {
    await post(`mobile/approvals/${encodeURIComponent(prompt.approvalId)}/grant`, allowance).finally(close);
    toast("Granted. You can revoke it under Grants.");
  }
  return (
    <Dialog title="Stop asking" onClose={close}>
      <GrantTerms subject={prompt} allowance={allowance} onChange={setAllowance} />
      <div class="actions">
        <Button onClick={close}>Cancel</Button>
        <ActionButton look="primary" action={grant}>
          Grant
        </ActionButton>
      </div>
    </Dialog>
  );
}
