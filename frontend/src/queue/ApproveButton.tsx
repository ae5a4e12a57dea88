import { useRef } from "preact/hooks";
import { Button, type ButtonProps } from "../ui/Button";
import { settled } from "./guard";

/** A button that ignores a press that began before the call had settled on screen. */
export function ApproveButton({ approve, blocked, ...props }: ButtonProps & { approve: () => void; blocked: boolean }) {
  const early = useRef(false);
  const press = () => {
    early.current = !settled.value;
  };
  return (
    <Button
      {...props}
      look="primary"
      aria-disabled={blocked || !settled.value}
      onPointerDown={press}
      onKeyDown={(event) => (event.repeat ? event.preventDefault() : press())}
      onClick={() => {
        if (!blocked && settled.value && !early.current) approve();
        early.current = false;
      }}
    />
  );
}
