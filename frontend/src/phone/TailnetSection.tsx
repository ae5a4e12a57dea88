import { openOutside } from "../api/host";
import type { Phone } from "../api/wire";
import { Text } from "../call/Text";
import { Button } from "../ui/Button";
import { Item, Pill, Section } from "../ui/layout";

export function TailnetSignIn({ url }: { url?: string }) {
  if (!url) return null;
  return (
    <Button look="primary" onClick={() => openOutside(url)}>
      Sign in to the tailnet
    </Button>
  );
}

export function TailnetSection({ phone: { tailnet } }: { phone: Phone }) {
  if (!tailnet) return null;
  const { state, detail, signInUrl, allowedUsers, agentUrl } = tailnet;
  return (
    <Section title="Tailnet">
      <ul class="items">
        <Item name="This gate's node" detail={<Text>{detail}</Text>}>
          <TailnetSignIn url={signInUrl} />
          {state === "ok" && <Pill tone="good">Connected</Pill>}
          {state === "starting" && <Pill tone="warn">Starting</Pill>}
          {state === "down" && !signInUrl && <Pill tone="bad">Down</Pill>}
        </Item>
        {allowedUsers.length > 0 && <Item name="Who may reach it" detail={<Text>{allowedUsers.join(", ")}</Text>} />}
        {agentUrl && <Item name="Agents' address" detail={<Text>{agentUrl}</Text>} />}
      </ul>
    </Section>
  );
}
