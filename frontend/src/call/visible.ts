// The same characters as gateway/visible.go spells out: all that could hide, reorder or fake text.
const hidden = String.raw`[^\p{L}\p{M}\p{N}\p{P}\p{S} ]|[\u2800\p{Default_Ignorable_Code_Point}]`;
const hiddenInLine = new RegExp(hidden, "gu");
const hiddenInText = new RegExp(`(?![\\n\\t])(?:${hidden})`, "gu");
const hiddenRun = new RegExp(`((?:${hiddenInText.source})+)`, "u");

function spell(char: string) {
  if (char === "\n") return "‹\\n›";
  return `‹U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`;
}

/** Spells hidden characters out, as in ‹U+202E›, but keeps line breaks and tabs. */
export function visible(text: string) {
  return text.replace(hiddenInText, spell);
}

/** Like visible, for text that must stay on one line. */
export function visibleLine(text: string) {
  return text.replace(hiddenInLine, spell);
}

export function hasHidden(text: string) {
  return hiddenRun.test(text);
}

/** Cuts text so that the runs of hidden characters have the odd indexes. */
export function splitHidden(text: string) {
  return text.split(hiddenRun);
}

/** Writes the hidden characters in JSON text as escapes, which mean the same within a string. */
export function escapeHidden(json: string) {
  const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(hiddenInText, (char) => char.split("").map(escapeUnit).join(""));
}
