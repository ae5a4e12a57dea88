import { useFetched } from "../api/changes";
import { remove } from "../api/client";
import { tickingTime } from "../api/clock";
import type { Grant, Grants } from "../api/wire";
import { Facts } from "../call/Context";
import { Text } from "../call/Text";
import { ActionButton } from "../ui/Button";
import { duration, moment } from "../ui/format";
import { Empty, Item, Loaded, Page, Pill } from "../ui/layout";

export function GrantsView() {
  const fetched = useFetched<Grants>("mobile/grants", "grants");
  return (
    <Page title="Grants" lead="What agents may do without asking again. A grant never lifts a deny.">
      <Loaded from={fetched}>
        {({ grants }) =>
          grants.length === 0 ? (
            <Empty icon="grants" title="No grants">
              <p>Choose “Stop asking” on a request to approve calls like it for a while.</p>
            </Empty>
          ) : (
            <ul class="items">
              {grants.map((grant) => (
                <GrantItem key={grant.id} grant={grant} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}

function GrantItem({ grant }: { grant: Grant }) {
  const facts = {
    Agent: grant.agentId,
    Project: grant.anyProject ? "any" : grant.project || "none",
    Session: grant.sessionId,
    Rule: grant.rule,
    "Uses left": grant.usesRemaining?.toString(),
    Granted: `${moment(grant.createdAt)} by ${grant.createdBy}`,
  };
  return (
    <Item
      name={
        <div class="sentence">
          <Text>{grant.scope.label}</Text>
        </div>
      }
      detail={<Facts facts={facts} />}
    >
      {grant.expiresAt ? <TimeLeft until={grant.expiresAt} /> : <Pill tone="warn">Always</Pill>}
      <ActionButton action={() => remove(`mobile/grants/${encodeURIComponent(grant.id)}`)}>Revoke</ActionButton>
    </Item>
  );
}

function TimeLeft({ until }: { until: string }) {
  const left = Date.parse(until) - tickingTime();
  return <Pill tone="neutral">{left > 0 ? `${duration(left)} left` : "Expired"}</Pill>;
}
