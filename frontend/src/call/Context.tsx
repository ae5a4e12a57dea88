import { useMemo, useState } from "preact/hooks";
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

/** Where a call comes from. The agent chooses the folder, so that is last: a long one pushes nothing out of view. */
export function originOf({ project, dir, session, tool }: Approval) {
  return { Project: project, Tool: tool, Session: session, Folder: dir === project ? "" : dir };
}

const mostCauses = 3;

/** The rules that held a call. */
export function Why({ call }: { call: Approval }) {
  const [all, setAll] = useState(false);
  const causes = useMemo(() => distinctCauses(call), [call]);
  const shown = all || causes.length <= mostCauses + 1 ? causes : causes.slice(0, mostCauses);
  return (
    <div class="why">
      <Icon name="hold" />
      <ul aria-label="Why it was held">
        {shown.map(({ rule, reason }, i) => (
          <li key={rule + reason}>
            <strong>{i ? "Also" : "Held"}:</strong>{" "}
            <span class="reason">
              <Text>{shorten(reason, 400) || "policy asks for a person"}</Text>
            </span>{" "}
            {rule !== shown[i - 1]?.rule && (
              <code class="rule">
                rule <Text>{shorten(rule, 200)}</Text>
              </code>
            )}
          </li>
        ))}
        {shown.length < causes.length && (
          <li>
            <button type="button" onClick={() => setAll(true)}>
              Show {causes.length - shown.length} more reasons
            </button>
          </li>
        )}
      </ul>
    </div>
  );
}

/** Each reason once. The first of each rule leads, so that many dull causes cannot bury a grave one. */
function distinctCauses({ causes, rule, why }: Approval): Cause[] {
  const open = causes.filter((cause) => !cause.granted);
  const distinct = [...new Map(open.map((cause) => [`${cause.rule}\n${cause.reason}`, cause])).values()];
  const firstOfRule = new Map([...distinct].reverse().map((cause) => [cause.rule, cause]));
  const rank = (cause: Cause) => (firstOfRule.get(cause.rule) === cause ? 0 : 1);
  return distinct.length ? distinct.sort((a, b) => rank(a) - rank(b)) : [{ rule, reason: why }];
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
