// Decides how a call's arguments are laid out. Each argument lands in exactly one field.
import { diffArrays } from "diff";
import { itemsOf, type Member, membersOf, objectOf, pretty, stringOf } from "./json";

export type Style = "value" | "text" | "shell" | "diff" | "json";

export interface Field {
  label: string;
  style: Style;
  text: string;
  /** The top-level arguments that it shows. */
  args: string[];
}

const styles = new Map<string, Style>([
  ["command", "shell"],
  ["patch", "diff"],
  ["content", "text"],
  ...["path", "url", "cwd", "shell", "description"].map((key): [string, Style] => [key, "value"]),
]);
const replacementKeys = [
  ["old_string", "new_string"],
  ["oldText", "newText"],
] as const;

// Past these sizes, arguments are shown more plainly, so that they still appear at once.
const longestFormatted = 256 << 10;
const mostChangedLines = 400;
const mostEdits = 40;
const mostStringFields = 12;
const longestLine = 300;

export function fieldsOf(argsText: string): Field[] {
  const members = membersOf(argsText);
  if (!members) return [jsonField("arguments", argsText, [])];
  const fields = layOut(members, "");
  // Coding agents describe their own commands, and nothing checks that either.
  if (members.some(({ key }) => key === "command")) {
    for (const field of fields) if (field.label === "description") field.label += " (the agent's claim)";
  }
  // What is short goes first, so that a long value cannot push it out of sight.
  const long = (field: Field) => field.text.length > 1000 || field.text.split("\n", 14).length > 13;
  const rank = (field: Field) => (long(field) ? 4 : 0) + { shell: 0, value: 1, text: 2, diff: 2, json: 3 }[field.style];
  return fields.sort((a, b) => rank(a) - rank(b));
}

function layOut(members: Member[], prefix: string): Field[] {
  const fields = replacementIn(members, prefix);
  const rest: Member[] = [];
  for (const member of members) {
    if (fields.some((field) => field.args.includes(member.key))) continue;
    const own = prefix || fields.length >= mostStringFields ? undefined : (editsIn(member) ?? stringIn(member));
    if (own) fields.push(...own);
    else rest.push(member);
  }
  if (rest.length === 0) return fields;
  const label = prefix + (fields.length ? "other arguments" : "arguments");
  const keys = rest.map(({ key }) => key);
  return [...fields, jsonField(label, objectOf(rest), keys)];
}

function jsonField(label: string, json: string, args: string[]): Field {
  return { label, style: "json", text: json.length > longestFormatted ? json : pretty(json), args };
}

function stringIn({ key, json }: Member): Field[] | undefined {
  const text = stringOf(json);
  if (text === undefined || key.length > longestLine) return undefined;
  const block = text.length > longestLine || text.includes("\n");
  const known = styles.get(key);
  const style = block && (known ?? "value") === "value" ? "text" : known;
  return style && [{ label: key, style, text, args: [key] }];
}

function editsIn({ key, json }: Member): Field[] | undefined {
  if (key !== "edits" || json.length > longestFormatted) return undefined;
  const edits = itemsOf(json, mostEdits)?.map((item, i) => layOut(membersOf(item) ?? [], `edit ${i + 1}: `));
  if (!edits?.length || edits.some((fields) => fields.length === 0)) return undefined;
  return edits.flat().map((field) => ({ ...field, args: [key] }));
}

function replacementIn(members: Member[], prefix: string): Field[] {
  for (const keys of replacementKeys) {
    const pair = keys.map((key) => members.find((member) => member.key === key)?.json ?? "");
    if (pair.some((json) => json.length > longestFormatted)) continue;
    const [before, after] = pair.map(stringOf);
    const text = before === undefined || after === undefined ? undefined : diff(before, after);
    if (text !== undefined) return [{ label: prefix + keys.join(" → "), style: "diff", text, args: [...keys] }];
  }
  return [];
}

/** Every line of both texts, each behind "-", "+" or a space. */
function diff(before: string, after: string) {
  const lines = (text: string) => (text ? text.split("\n") : []);
  return diffArrays(lines(before), lines(after), { maxEditLength: mostChangedLines })
    ?.flatMap(({ added, removed, value }) => value.map((line) => (added ? "+" : removed ? "-" : " ") + line))
    .join("\n");
}
