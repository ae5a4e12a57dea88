import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { ActionButton, Button } from "./Button";

export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close(); // which hands the focus back
  }, []);
  return (
    <dialog ref={element} aria-labelledby={titleId} onClose={props.onClose}>
      <h2 id={titleId}>{props.title}</h2>
      {props.children}
    </dialog>
  );
}

interface ConfirmProps {
  title: string;
  verb: string;
  action: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before something drastic. Cancel has the focus. */
export function Confirm({ title, verb, action, onClose, children }: ConfirmProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children}</p>
      <div class="actions">
        <Button onClick={onClose}>Cancel</Button>
        <ActionButton look="danger" action={() => action().finally(onClose)}>
          {verb}
        </ActionButton>
      </div>
    </Dialog>
  );
}
