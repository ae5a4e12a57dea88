import { type Fetched, useFetched } from "../api/changes";
import type { Activities, Health, Part } from "../api/wire";
import { Text } from "../call/Text";
import { count, duration, moment } from "../ui/format";
import { Item, Loaded, Page, Pill, Problem, Section, type Tone } from "../ui/layout";

const states: Record<string, [string, Tone]> = {
  ok: ["Working", "good"],
  starting: ["Starting", "warn"],
  degraded: ["Needs attention", "warn"],
};

export function StatusView({ health }: { health: Fetched<Health> }) {
  const activity = useFetched<Activities>("mobile/activity", "activity");
  return (
    <Page title="Status">
      <Loaded from={health}>{(data) => <Parts health={data} />}</Loaded>
      <Section title="Activity">
        <Loaded from={activity}>
          {({ events }) => (
            <ul class="items">
              {events.length === 0 && <li class="item muted">New tokens, sign-ins and config changes appear here.</li>}
              {events.map(({ id, title, body, severity, createdAt }) => (
                <Item key={id} name={<Text>{title}</Text>} detail={body && <Text lines>{body}</Text>}>
                  {severity === "warning" && <Pill tone="warn">Warning</Pill>}
                  {severity === "error" && <Pill tone="bad">Error</Pill>}
                  <time dateTime={createdAt}>{moment(createdAt)}</time>
                </Item>
              ))}
            </ul>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}

function Parts({ health }: { health: Health }) {
  const { version, uptime, dataPlane, agents, configPath, configError, auditError } = health;
  const gate: Part[] = [
    { name: "Gate", state: health.status, detail: `Version ${version} · up ${duration(uptime * 1000)}` },
    {
      name: "Agents' listener",
      state: dataPlane.status,
      detail: `${dataPlane.host}:${dataPlane.port} · ${count(agents.length, "agent")}`,
    },
    { name: "Config", state: configError ? "degraded" : "ok", detail: configPath },
  ];
  return (
    <>
      <Problem>
        {configError && `The saved config has a mistake, so the one before it is still in force.\n${configError}`}
      </Problem>
      <Problem>{auditError}</Problem>
      <PartList parts={gate} />
      <Section title="Upstreams">
        <PartList
          parts={health.upstreams}
          empty="No MCP servers are behind this gate. They go under providers in the config."
        />
      </Section>
      <Section title="Channels">
        <PartList
          parts={health.channels}
          empty="No channels are set up. They go under approvals.provider in the config."
        />
      </Section>
    </>
  );
}

function PartList({ parts, empty }: { parts: Part[]; empty?: string }) {
  return (
    <ul class="items">
      {parts.length === 0 && <li class="item muted">{empty}</li>}
      {parts.map(({ name, state, detail }) => {
        const [word, tone] = states[state] ?? ["Down", "bad"];
        return (
          <Item key={name} name={<Text>{name}</Text>} detail={detail && <Text lines>{detail}</Text>}>
            <Pill tone={tone}>{word}</Pill>
          </Item>
        );
      })}
    </ul>
  );
}
