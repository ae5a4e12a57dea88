import { connection, pause } from "../api/connection";
import { shell } from "../api/host";
import { Text } from "../call/Text";
import { ActionButton, Button } from "../ui/Button";
import { moment } from "../ui/format";
import { Icon } from "../ui/Icon";
import { resume } from "./Nav";
import { show } from "./views";

/** Says why nothing can be approved just now, if that is so. */
export function Banner() {
  const link = connection.value;
  if (link.state === "offline" || link.state === "refused") {
    const { problem, remote } = shell.value ?? {};
    const refusal = "The gate no longer accepts this app. Attach it again with a new link.";
    return (
      <div class="banner bad" role="alert">
        <Icon name="warning" />
        <p>
          <Text lines>
            {problem || (link.state === "refused" ? refusal : `Offline, and trying again. ${link.reason}`)}
          </Text>
        </p>
        {(problem || remote) && <Button onClick={() => show("settings")}>Choose a gate</Button>}
      </div>
    );
  }
  if (!pause.value) return null;
  return (
    <div class="banner warn" role="status">
      <Icon name="pause" />
      <p>
        Paused by <Text>{pause.value.by}</Text> since {moment(pause.value.since)}. Every call is denied.
      </p>
      <ActionButton action={resume}>Resume</ActionButton>
    </div>
  );
}
