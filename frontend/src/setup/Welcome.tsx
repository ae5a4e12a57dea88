import { computed, signal } from "@preact/signals";
import { get } from "../api/client";
import type { Approvals, Phone, Setup } from "../api/wire";
import { Button } from "../ui/Button";
import { Item, Page, Section } from "../ui/layout";
import { preference } from "../ui/preference";
import { Clients, TestButton } from "./Clients";

const finished = preference("welcomed");
const unused = signal(false);

export const welcoming = computed(() => unused.value && !finished.value);

/** Finds out whether this gate has yet to judge a call or be connected to an agent. */
export async function detectFirstRun() {
  if (finished.peek()) return;
  const { approvals } = await get<Approvals>("mobile/approvals/history?limit=1&automatic=1");
  unused.value =
    approvals.length === 0 &&
    (await get<Phone>("mobile/phone")).manages &&
    !(await get<Setup>("mobile/setup")).clients.some((client) => client.connected);
}

export function Welcome() {
  const finish = () => {
    finished.value = true;
  };
  return (
    <Page
      title="Welcome to Airlock"
      lead="Your agents ask before they do anything risky, and you answer here."
      actions={<Button onClick={finish}>Finish set-up</Button>}
    >
      <Section title="1. Connect a coding agent">
        <Clients />
      </Section>
      <Section title="2. Try it">
        <ul class="items">
          <Item name="See what a request looks like" detail="It runs nothing, whatever you answer.">
            <TestButton look="primary" />
          </Item>
        </ul>
      </Section>
    </Page>
  );
}
