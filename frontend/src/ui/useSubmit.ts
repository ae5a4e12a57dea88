import { useState } from "preact/hooks";
import { messageOf } from "../api/client";

/** Runs a form's action on its named fields, one attempt at a time, and keeps the last refusal. */
export function useSubmit(action: (field: (name: string) => string) => Promise<unknown>) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  async function onSubmit(event: Event & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    if (busy) return;
    const fields = new FormData(event.currentTarget);
    setBusy(true);
    setProblem("");
    await action((name) => String(fields.get(name)).trim()).catch((error) => setProblem(messageOf(error)));
    setBusy(false);
  }
  return { onSubmit, busy, problem };
}
