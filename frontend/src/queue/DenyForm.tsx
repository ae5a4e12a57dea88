import { Button } from "../ui/Button";
import { useFocus } from "../ui/keys";

interface Props {
  label: string;
  blocked: boolean;
  deny: (reason: string) => void;
  cancel: () => void;
}

export function DenyForm({ label, blocked, deny, cancel }: Props) {
  const reason = useFocus<HTMLInputElement>();
  function submit(event: Event) {
    event.preventDefault();
    deny(reason.current?.value.trim() ?? "");
  }
  return (
    <form class="deny-form" onSubmit={submit}>
      <label class="labelled">
        Tell the agent why (optional)
        <input ref={reason} type="text" maxLength={1000} autocomplete="off" placeholder="What should it do instead?" />
      </label>
      <div class="actions">
        <Button look="danger" type="submit" keys="↵" aria-disabled={blocked}>
          {label}
        </Button>
        <Button keys="Esc" onClick={cancel}>
          Cancel
        </Button>
      </div>
    </form>
  );
}
