import type { Approval } from "../api/wire";
import { membersOf, stringOf } from "./json";
import { visibleLine } from "./visible";

const actions = new Map([
  ["exec/run", "run a command"],
  ["file/read", "read a file"],
  ["file/write", "write a file"],
  ["file/edit", "edit a file"],
  ["file/glob", "find files"],
  ["file/grep", "search files"],
  ["file/list", "list a folder"],
  ["notebook/edit", "edit a notebook"],
  ["http/fetch", "fetch a page"],
  ["http/search", "search the web"],
  ["agent/spawn", "start an agent"],
  ["airlock/ask_user", "ask you something"],
]);

/** What a call wants, to follow "wants to". */
export function actionOf({ tool }: Approval) {
  return actions.get(tool) ?? `call ${visibleLine(tool)}`;
}

export function titleOf(call: Approval) {
  return `${visibleLine(call.agentId)} wants to ${actionOf(call)}`;
}

export function baseName(path: string) {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

const tellingKeys = ["command", "path", "url", "query", "pattern", "question"];
const longestHeadline = 160;
const headlines = new WeakMap<Approval, string>();

/** The gist of the arguments, for a list. It may be cut, so no Approve goes beside it. */
export function headlineOf(call: Approval) {
  const known = headlines.get(call);
  if (known !== undefined) return known;
  const json = call.argsText ?? "{}";
  const members = membersOf(json) ?? [];
  const telling = tellingKeys.flatMap((key) => members.find((member) => member.key === key) ?? [])[0];
  let text = (telling && stringOf(telling.json)) ?? (json === "{}" ? "" : json);
  if (telling?.key === "path" && call.project && text.startsWith(`${call.project}/`)) {
    text = text.slice(call.project.length + 1);
  }
  const headline = visibleLine(shorten(text, longestHeadline));
  headlines.set(call, headline);
  return headline;
}

/** Cuts text to a length, between characters, and shows that it did. */
export function shorten(text: string, length: number) {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;
}
