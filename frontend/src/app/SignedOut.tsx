import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { Problem } from "../ui/layout";
import { useSubmit } from "../ui/useSubmit";
import { signIn, signInProblem } from "./session";

export function SignedOut() {
  const { onSubmit, busy, problem } = useSubmit((field) => signIn(field("credential")));
  return (
    <main class="signed-out">
      <form class="stack" onSubmit={onSubmit}>
        <div class="logo">
          <Icon name="logo" />
        </div>
        <h1>Sign in to Airlock</h1>
        <p class="muted">Run this on the gate's machine, and open the link that it prints:</p>
        <code class="command">airlock link</code>
        <label class="labelled">
          Or paste a link or an admin token
          <input name="credential" type="password" required autocomplete="off" />
        </label>
        <Problem>{problem || signInProblem.value}</Problem>
        <Button look="primary" type="submit" aria-disabled={busy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
