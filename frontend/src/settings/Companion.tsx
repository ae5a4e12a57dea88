import { desktop, shell } from "../api/host";
import { Text } from "../call/Text";
import { ActionButton, Button } from "../ui/Button";
import { Item, Problem } from "../ui/layout";
import { useSubmit } from "../ui/useSubmit";

/** Chooses between this computer's gate and one elsewhere. */
export function Companion() {
  const remote = shell.value?.remote;
  const { onSubmit, busy, problem } = useSubmit(async (field) => desktop?.Attach(field("address"), field("token")));
  return (
    <ul class="items">
      {remote ? (
        <Item name={<Text>{remote}</Text>} detail="This app answers for a gate on another machine.">
          <ActionButton action={async () => desktop?.Detach()}>Use this computer's gate</ActionButton>
        </Item>
      ) : (
        <Item
          name="This computer"
          detail="To answer for a gate elsewhere, run airlock link there and paste the link."
        />
      )}
      <li>
        <form key={remote} class="companion" onSubmit={onSubmit}>
          <label class="labelled">
            Sign-in link or address
            <input name="address" type="text" required autocomplete="off" spellcheck={false} />
          </label>
          <label class="labelled">
            Admin token, if not a link
            <input name="token" type="password" autocomplete="off" />
          </label>
          <Button type="submit" aria-disabled={busy}>
            Attach
          </Button>
          <Problem>{problem}</Problem>
        </form>
      </li>
    </ul>
  );
}
