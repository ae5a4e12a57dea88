// The phone's side of pairing.
import { signal } from "@preact/signals";
import { browserName, redeem } from "../app/session";
import { show } from "../app/views";
import { Button } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { Icon } from "../ui/Icon";
import { Problem } from "../ui/layout";
import { useSubmit } from "../ui/useSubmit";
import { needsInstalling } from "./device";

/** The code of a pairing link that is not spent yet: it may be meant for another app on this phone. */
export const pairingCode = signal("");

/** Takes up a pairing link, and reports whether text was one. */
export function beginPairing(text: string) {
  const code = /#pair=([\w-]+)/.exec(text)?.[1];
  if (code) pairingCode.value = code;
  return code !== undefined;
}

function leave() {
  pairingCode.value = "";
}

export function Pairing() {
  const code = pairingCode.value;
  const address = new URL(".", location.href).href;
  const { onSubmit, busy, problem } = useSubmit(async (field) => {
    await redeem(code, field("name"));
    leave();
    show("devices"); // where notifications are turned on
  });
  return (
    <main class="signed-out pairing">
      <form class="stack" onSubmit={onSubmit}>
        <div class="logo">
          <Icon name="logo" />
        </div>
        <h1>Pair with Airlock</h1>
        {needsInstalling && (
          <>
            <p class="muted">For notifications, pair the Home Screen app:</p>
            <ol>
              <li>Copy the link below.</li>
              <li>Tap Share, then Add to Home Screen.</li>
              <li>Open Airlock there, and paste the link.</li>
            </ol>
            <CopyButton look="primary" text={`${address}#pair=${code}`}>
              Copy the link
            </CopyButton>
          </>
        )}
        <label class="labelled">
          The name on this device's decisions
          <input name="name" type="text" required maxLength={64} defaultValue={browserName()} />
        </label>
        <Problem>{problem}</Problem>
        <Button look={needsInstalling ? "plain" : "primary"} type="submit" aria-disabled={busy}>
          {needsInstalling ? "Pair this tab, with no notifications" : "Pair"}
        </Button>
        {problem && <Button onClick={leave}>Use another link</Button>}
        {needsInstalling && (
          <details>
            <summary>Using the native iOS app?</summary>
            <p class="muted">Give it this address, and the code in place of the admin secret.</p>
            <div class="buttons">
              <CopyButton text={address}>Copy the address</CopyButton>
              <CopyButton text={code}>Copy the code</CopyButton>
            </div>
          </details>
        )}
      </form>
    </main>
  );
}
