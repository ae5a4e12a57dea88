import { installed } from "../phone/device";
import { beginPairing } from "../phone/Pairing";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Problem } from "../ui/layout";
import { useSubmit } from "../ui/useSubmit";
import { signIn, signInProblem } from "./session";

export function SignedOut() {
  const { onSubmit, busy, problem } = useSubmit(
    async (field) => beginPairing(field("credential")) || signIn(field("credential")),
  );
  async function pastePairingLink() {
    const pasted = await navigator.clipboard.readText().catch(() => "");
    signInProblem.value = beginPairing(pasted)
      ? ""
      : "No pairing link was pasted. Scan the QR code, and copy the link there.";
  }
  return (
    <main class="signed-out">
      <form class="stack" onSubmit={onSubmit}>
        <div class="logo">
          <Icon name="logo" />
        </div>
        <h1>Sign in to Airlock</h1>
        {installed ? (
          <>
            <p class="muted">
              Scan the QR code under Devices, or from airlock pair. Copy the link there, and come back.
            </p>
            <Button look="primary" onClick={pastePairingLink}>
              Paste the pairing link
            </Button>
          </>
        ) : (
          <>
            <p class="muted">Run this on the gate's machine, and open the link that it prints:</p>
            <code class="command">airlock link</code>
          </>
        )}
        <label class="labelled">
          Or paste a link or an admin token
          <input name="credential" type="password" required autocomplete="off" />
        </label>
        <Problem>{problem || signInProblem.value}</Problem>
        <Button look={installed ? "plain" : "primary"} type="submit" aria-disabled={busy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
