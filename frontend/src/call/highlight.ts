// Colour only helps the eye: nothing here dims, drops or moves a character.
import type { Style } from "./fields";

/** A stretch of text in one colour. */
export interface Run {
  text: string;
  tone: string;
  marked: boolean;
}

const patterns: Partial<Record<Style, RegExp>> = {
  shell:
    /(?<string>'[^']*'|"(?:\\.|[^"\\])*")|(?<operator>\$\(|[|&;<>()`]+)|(?<variable>\$\{?\w+\}?)|(?<flag>(?<=\s)--?[\w-]{1,20}(?![\w-]))|(?<program>(?<=(?:^|[|&;(`\n]) {0,8})[\w./~+-]+(?=[\s;|&)]|$))|\\.|[\w./-]+/gs,
  json: /(?<property>"(?:\\.|[^"\\\n])*"(?=:))|(?<string>"(?:\\.|[^"\\\n])*"?)|(?<number>-?\d[\d.eE+-]*|true|false|null)/g,
};

/** The lines of text from one index to another, as coloured runs, with each of parts marked. */
export function highlight(text: string, from: number, to: number, style: Style, parts: string[]): Run[][] {
  const piece = text.slice(from, to);
  const tones = new Array<string>(piece.length).fill("");
  const pattern = patterns[style];
  for (const match of pattern ? piece.matchAll(pattern) : []) {
    const tone = Object.entries(match.groups ?? {}).find(([, found]) => found !== undefined)?.[0];
    tones.fill(tone ?? "", match.index, match.index + match[0].length);
  }

  const marks = new Uint8Array(piece.length);
  for (const part of parts.filter(Boolean)) {
    // A part may begin before this piece, or end after it.
    const start = Math.max(0, from - part.length);
    const around = text.slice(start, to + part.length);
    for (let at = around.indexOf(part); at >= 0; at = around.indexOf(part, at + part.length)) {
      marks.fill(1, Math.max(0, start + at - from), start + at - from + part.length);
    }
  }

  let at = 0;
  return piece.split("\n").map((line) => {
    const runs: Run[] = [];
    for (const char of line) {
      const [tone, marked, last] = [tones[at] ?? "", marks[at] === 1, runs.at(-1)];
      if (last?.tone === tone && last.marked === marked) last.text += char;
      else runs.push({ text: char, tone, marked });
      at += char.length;
    }
    at++;
    return runs;
  });
}
