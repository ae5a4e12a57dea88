// Arguments stay text from the gate to the screen and back: JSON.parse would round
// numbers and reorder keys. Only single string literals, which it reads exactly, go through it.
import { escapeHidden } from "./visible";

/** A key of an object, and its value as JSON text. */
export interface Member {
  key: string;
  json: string;
}

const deepestIndent = 12;

/** The index after the string literal that opens at start. */
function stringEnd(json: string, start: number) {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (json[quote - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

/** The text between the commas of a valid object or array, or undefined if there are more parts than limit. */
function parts(json: string, limit: number) {
  const found: string[] = [];
  let start = json.search(/[[{]/) + 1;
  const mark = /["{}[\],]/g;
  const nestedMark = /["{}[\]]/g;
  for (let at = start, depth = 1; depth > 0; at++) {
    const next = depth === 1 ? mark : nestedMark;
    next.lastIndex = at;
    if (!next.test(json)) break;
    at = next.lastIndex - 1;
    const char = json[at];
    if (char === '"') at = stringEnd(json, at) - 1;
    else if (char === "{" || char === "[") depth++;
    else if (char === "}" || char === "]") depth--;
    if (depth === 0 || char === ",") {
      const part = json.slice(start, at).trim();
      if (part && found.push(part) > limit) return undefined;
      start = at + 1;
    }
  }
  return found;
}

/** The members of an object, in order. Undefined for another value, or one with more than limit. */
export function membersOf(json: string, limit = 1000): Member[] | undefined {
  if (!/^\s*\{/.test(json)) return undefined;
  return parts(json, limit)?.map((part) => {
    const keyEnd = stringEnd(part, 0);
    return { key: JSON.parse(part.slice(0, keyEnd)), json: part.slice(part.indexOf(":", keyEnd) + 1).trim() };
  });
}

/** The items of an array. Undefined for another value, or one with more than limit. */
export function itemsOf(json: string, limit: number) {
  return json.startsWith("[") ? parts(json, limit) : undefined;
}

export function stringOf(json: string): string | undefined {
  return json.startsWith('"') ? JSON.parse(json) : undefined;
}

export function objectOf(members: Member[]) {
  return `{${members.map(({ key, json }) => `${JSON.stringify(key)}:${json}`).join(",")}}`;
}

function* tokens(json: string) {
  const token = /[{}[\]:,"]|[^\s{}[\]:,"]+/g;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    if (match[0] === '"') token.lastIndex = stringEnd(json, match.index);
    yield json.slice(match.index, token.lastIndex);
  }
}

export function compact(json: string) {
  return [...tokens(json)].join("");
}

/** Indents valid JSON, and undoes needless escapes, behind which "\u0072m" could hide. */
export function pretty(json: string) {
  let out = "";
  let depth = 0;
  let justOpened = false;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, deepestIndent))}`;
  for (const token of tokens(json)) {
    const closes = token === "}" || token === "]";
    if (closes) depth--;
    if (closes !== justOpened) out += newLine();
    out += token.startsWith('"') ? JSON.stringify(stringOf(token)) : token;
    if (token === ",") out += newLine();
    if (token === ":") out += " ";
    justOpened = token === "{" || token === "[";
    if (justOpened) depth++;
  }
  return out;
}

/** Valid JSON as the editor shows it: indented, with hidden characters as escapes. */
export function editable(json: string) {
  return escapeHidden(pretty(json));
}

/** Says why text is not one JSON object, or returns "". */
export function problemWith(text: string) {
  try {
    JSON.parse(text); // only to check the syntax
  } catch (error) {
    return `Not valid JSON: ${error instanceof Error ? error.message : error}`;
  }
  return text.trimStart().startsWith("{") ? "" : "The arguments must be a JSON object, in { }.";
}
