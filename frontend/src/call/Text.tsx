import { splitHidden, visible, visibleLine } from "./visible";

/** Text from outside, with hidden characters spelt out and flagged. Line breaks survive only with `lines`. */
export function Text({ children = "", lines = false }: { children?: string; lines?: boolean }) {
  const spell = lines ? visible : visibleLine;
  return (
    <>
      {splitHidden(children).map((piece, i) =>
        i % 2 ? <span class="hidden-char">{spell(piece)}</span> : spell(piece),
      )}
    </>
  );
}
