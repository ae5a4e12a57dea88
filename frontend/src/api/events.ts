import type { Message } from "./wire";

/** Returns a function that takes the stream's text, cut anywhere, and gives the messages it completes. */
export function eventReader() {
  let unfinished = "";
  return (text: string): Message[] => {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    return lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice("data:".length)));
  };
}
