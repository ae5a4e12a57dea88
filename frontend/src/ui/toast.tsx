import { signal } from "@preact/signals";
import { visibleLine } from "../call/visible";

type Tone = "info" | "error";

const current = signal<{ text: string; tone: Tone } | undefined>(undefined);
let timer: ReturnType<typeof setTimeout> | undefined;

export function toast(text: string, tone: Tone = "info") {
  current.value = { text, tone };
  clearTimeout(timer);
  const clear = () => {
    current.value = undefined;
  };
  timer = setTimeout(clear, tone === "error" ? 8000 : 2500);
}

export function Toast() {
  const shown = current.value;
  return (
    <div class="toasts" role="status">
      {shown && <p class={`toast ${shown.tone}`}>{visibleLine(shown.text)}</p>}
    </div>
  );
}
