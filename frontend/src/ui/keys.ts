import { useLayoutEffect, useRef } from "preact/hooks";

export const submitKeys = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘↵" : "Ctrl ↵";

export function isTyping({ target }: KeyboardEvent) {
  return target instanceof Element && target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
}

/** The key's name in a shortcut table, where "Submit" is Ctrl or Cmd with Enter. */
function shortcutOf(event: KeyboardEvent) {
  const command = event.ctrlKey || event.metaKey;
  if (event.isComposing) return "";
  if (command && event.key === "Enter") return "Submit";
  if (event.key === "Escape") return "Escape";
  return command || event.altKey || isTyping(event) ? "" : event.key;
}

const repeatable = ["j", "k"];

/** Binds keys while the component is on screen. Only those that move act again when held down. */
export function useKeys(shortcuts: Record<string, (() => unknown) | false | undefined>) {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      const shortcut = shortcutOf(event);
      const act = latest.current[shortcut];
      if (!act || event.defaultPrevented || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      if (!event.repeat || repeatable.includes(shortcut)) act();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** A ref whose element takes the focus when it appears. */
export function useFocus<T extends HTMLElement>() {
  const element = useRef<T>(null);
  useLayoutEffect(() => element.current?.focus(), []);
  return element;
}
