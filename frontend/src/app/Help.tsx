import { signal } from "@preact/signals";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { submitKeys } from "../ui/keys";

export const helping = signal(false);

const shortcuts: [string[], string][] = [
  [["J", "K"], "Next and previous request"],
  [["A"], "Approve"],
  [["D"], "Deny, with a reason if you like"],
  [["E"], "Edit (with Shift, as JSON)"],
  [["G"], "Approve and stop asking"],
  [[submitKeys], "Confirm an edit or a grant"],
  [["Esc"], "Cancel"],
  [["X"], "Select several (with Shift, all)"],
  [["PgUp", "PgDn"], "Scroll a long call"],
  [["1–6"], "Go to a view"],
  [["/"], "Search the history"],
];

export function Help() {
  const close = () => {
    helping.value = false;
  };
  if (!helping.value) return null;
  return (
    <Dialog title="Keyboard shortcuts" onClose={close}>
      <dl class="shortcuts">
        {shortcuts.map(([keys, meaning]) => (
          <div key={meaning}>
            <dt>{meaning}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
      <p class="muted">A request cannot be approved in its first half second on screen.</p>
      <div class="actions">
        <Button onClick={close}>Close</Button>
      </div>
    </Dialog>
  );
}
