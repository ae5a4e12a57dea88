import { useState } from "preact/hooks";
import { ActionButton, type ButtonProps } from "./Button";

export function CopyButton({ text, children, ...props }: ButtonProps & { text: string }) {
  const [copied, setCopied] = useState("");
  if (!navigator.clipboard) return null;
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(text);
  }
  return (
    <ActionButton {...props} action={copy}>
      {copied === text ? "Copied" : children}
    </ActionButton>
  );
}
