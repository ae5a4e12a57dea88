import type { Approval, Cause } from "../api/wire";
import { Icon } from "../ui/Icon";
import { shorten } from "./summary";
import { Text } from "./Text";

/** Labelled values. Those that are empty are left out. */
export function Facts({ facts }: { facts: Record<string, string | undefined> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                <Text>{value}</Text>
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** Where a call comes from. */
export function originOf({ project, dir, session, tool }: Approval) {
  return { Project: project, Folder: dir === project ? "" : dir, Tool: tool, Session: session };
}

const mostCauses = 4;

/** The rules that held a call. */
export function Why({ call }: { call: Approval }) {
  const open = call.causes.filter((cause) => !cause.granted);
  const causes: Cause[] = open.length ? open : [{ rule: call.rule, reason: call.why }];
  const distinct = [...new Map(causes.map((cause) => [`${cause.rule}\n${cause.reason}`, cause])).values()];
  return (
    <div class="why">
      <Icon name="hold" />
      <ul aria-label="Why it was held">
        {distinct.slice(0, mostCauses).map(({ rule, reason }, i) => (
          <li key={rule + reason}>
            <strong>{i ? "Also" : "Held"}:</strong>{" "}
            <span class="reason">
              <Text>{shorten(reason, 400) || "policy asks for a person"}</Text>
            </span>{" "}
            <code class="rule" title="The rule">
              <Text>{shorten(rule, 200)}</Text>
            </code>
          </li>
        ))}
        {distinct.length > mostCauses && <li>and {distinct.length - mostCauses} more reasons</li>}
      </ul>
    </div>
  );
}

/** What the agent said of its own call, which nothing has checked. */
export function Claim({ call }: { call: Approval }) {
  if (!call.context?.reason) return null;
  return (
    <figure class="claim">
      <figcaption>The agent's own claim, not checked</figcaption>
      <blockquote>
        <Text>{call.context.reason}</Text>
      </blockquote>
    </figure>
  );
}
