// An edit in progress. The arguments that the person leaves alone keep their exact text.
import { editable, membersOf, objectOf, stringOf } from "../call/json";
import { hasHidden } from "../call/visible";

/** A string argument that can be edited as plain text. */
export interface Entry {
  key: string;
  text: string;
}

export type Draft = { as: "json"; json: string } | { as: "fields"; json: string; entries: Entry[] };

// A browser's text box crawls beyond this.
const longestEntry = 100_000;
const mostEntries = 8;
const mainKeys = ["command", "content", "new_string", "patch"];

export function asFields(json: string): Draft {
  const entries = (membersOf(json) ?? []).flatMap(({ key, json }) => {
    const text = json.length > longestEntry ? undefined : stringOf(json);
    // A text box would not show hidden characters, and would turn \r\n into \n.
    return text === undefined || hasHidden(text) ? [] : { key, text };
  });
  return { as: "fields", json, entries: entries.slice(0, mostEntries) };
}

export function asJson(json: string): Draft {
  return { as: "json", json: editable(json) };
}

/** The entry that an edit is most likely about. */
export function mainEntry(draft: Draft) {
  return draft.as === "fields" ? draft.entries.find(({ key }) => mainKeys.includes(key)) : undefined;
}

export function startDraft(json: string): Draft {
  const fields = asFields(json);
  return mainEntry(fields) || json.length > longestEntry ? fields : asJson(json);
}

/** The arguments as the draft has them. */
export function jsonOf(draft: Draft) {
  const members = draft.as === "fields" ? membersOf(draft.json) : undefined;
  if (draft.as === "json" || !members) return draft.json;
  const edited = new Map(draft.entries.map(({ key, text }) => [key, JSON.stringify(text)]));
  return objectOf(members.map(({ key, json }) => ({ key, json: edited.get(key) ?? json })));
}

/** The arguments that have no entry. */
export function restOf(json: string, entries: Entry[]) {
  const rest = membersOf(json)?.filter(({ key }) => !entries.some((entry) => entry.key === key));
  return rest ? objectOf(rest) : json;
}

/** Changes one entry. Pasting a hidden character turns the draft into JSON, where it shows. */
export function withEntry(draft: Draft & { as: "fields" }, key: string, text: string): Draft {
  const next = { ...draft, entries: draft.entries.map((entry) => (entry.key === key ? { key, text } : entry)) };
  return hasHidden(text) ? asJson(jsonOf(next)) : next;
}
