import { useState } from "preact/hooks";
import { changed, useFetched } from "../api/changes";
import { post } from "../api/client";
import type { CodingAgent, Connection, Setup } from "../api/wire";
import { show } from "../app/views";
import { Code } from "../call/Code";
import { Text } from "../call/Text";
import { ActionButton, Button, type ButtonProps } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Item, Loaded, Pill, Scroller } from "../ui/layout";

/** The coding agents on the gate's machine, each a click from being connected. */
export function Clients() {
  const setup = useFetched<Setup>("mobile/setup", "setup");
  const [made, setMade] = useState<Connection & { name: string }>();

  async function connect({ id, name }: CodingAgent) {
    setMade({ name, ...(await post<Connection>(`mobile/setup/clients/${encodeURIComponent(id)}`)) });
    changed("setup");
  }

  function list({ clients }: Setup) {
    const found = clients.filter((client) => client.installed || client.connected);
    const missing = clients.filter((client) => !found.includes(client)).map((client) => client.name);
    return (
      <ul class="items">
        {found.map((client) => (
          <Item key={client.id} name={client.name} detail={client.problem && <Text>{client.problem}</Text>}>
            {client.connected && !client.problem ? (
              <Pill tone="good">Connected</Pill>
            ) : (
              <ActionButton aria-label={`Connect ${client.name}`} action={() => connect(client)}>
                Connect
              </ActionButton>
            )}
          </Item>
        ))}
        {missing.length > 0 && <li class="item muted">Not found on the gate's machine: {missing.join(", ")}.</li>}
      </ul>
    );
  }

  return (
    <>
      <Loaded from={setup}>{list}</Loaded>
      <p class="muted">
        Connecting adds a hook to the agent's settings, which gates its own tools and its MCP calls. In a terminal,{" "}
        <code>airlock connect</code> also moves its MCP servers behind the gate, and <code>airlock disconnect</code>{" "}
        undoes both.
      </p>
      {made && (
        <Dialog title={`${made.name} is connected`} onClose={() => setMade(undefined)}>
          {made.note && (
            <p class="note">
              <Text lines>{made.note}</Text>
            </p>
          )}
          <p class="muted">
            {made.diff ? "Changed " : "No change was needed in "}
            <Text>{made.path}</Text>
          </p>
          {made.diff && (
            <Scroller label="The change">
              <Code text={made.diff.slice(made.diff.indexOf("\n@@") + 1)} style="diff" />
            </Scroller>
          )}
          <div class="actions">
            <Button look="primary" onClick={() => setMade(undefined)}>
              Done
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

export function TestButton(props: ButtonProps) {
  async function sendTest() {
    await post("mobile/setup/test");
    show("queue");
  }
  return (
    <ActionButton {...props} action={sendTest}>
      Send a test request
    </ActionButton>
  );
}
