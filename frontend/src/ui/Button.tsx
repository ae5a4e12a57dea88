import type { ButtonHTMLAttributes } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { toast } from "./toast";

export interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  look?: "plain" | "primary" | "danger" | "quiet";
  /** The shortcut to show on it. */
  keys?: string;
}

export function Button({ look = "plain", keys, children, ...attributes }: ButtonProps) {
  return (
    <button type="button" class={`button ${look}`} {...attributes}>
      {children}
      {keys && (
        <span aria-hidden="true" class="key">
          {keys}
        </span>
      )}
    </button>
  );
}

/** Runs something that the gate or the shell may refuse, and shows the refusal. */
export async function attempt(action: () => Promise<unknown>) {
  await action().catch((error) => toast(messageOf(error), "error"));
}

/** A button that rests while its action is under way. */
export function ActionButton({ action, ...props }: ButtonProps & { action: () => Promise<unknown> }) {
  const [busy, setBusy] = useState(false);
  async function run() {
    if (busy) return;
    setBusy(true);
    await attempt(action);
    setBusy(false);
  }
  return <Button {...props} aria-disabled={busy} onClick={run} />;
}
