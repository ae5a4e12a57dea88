import fc from "fast-check";
import { expect, test } from "vitest";
import { asFields, jsonOf, startDraft, withEntry } from "../queue/draft";
import { fieldsOf } from "./fields";
import { highlight } from "./highlight";
import { compact, editable, membersOf, objectOf, pretty } from "./json";
import { childrenOf, type Span, spanOf } from "./spans";
import { hasHidden, visible, visibleLine } from "./visible";

fc.configureGlobal({ seed: 1, numRuns: 200 });

const awkward = fc.constantFrom(...'"\\{}[],: \n\r\t\u202e\u00a0😀a$|', "\u{e0041}");
const text = fc.oneof(fc.string({ unit: awkward }), fc.string({ unit: "binary" }));
const knownKey = fc.constantFrom(
  "command",
  "path",
  "content",
  "patch",
  "edits",
  "old_string",
  "new_string",
  "__proto__",
);
const object = fc.dictionary(fc.oneof(knownKey, text), fc.oneof(text, fc.jsonValue({ maxDepth: 3 })));
const json = fc.tuple(object, fc.constantFrom(0, 2)).map(([value, indent]) => JSON.stringify(value, null, indent));

test("formatting agrees with the platform's, and changes no value", () => {
  fc.assert(
    fc.property(json, (text) => {
      const value = JSON.parse(text);
      expect(pretty(text)).toBe(JSON.stringify(value, null, 2));
      expect(compact(text)).toBe(JSON.stringify(value));
      expect(JSON.parse(objectOf(membersOf(text) ?? []))).toEqual(value);
      expect(JSON.parse(editable(text))).toEqual(value);
      expect(hasHidden(editable(text))).toBe(false);
      expect(JSON.parse(jsonOf(startDraft(text)))).toEqual(value);
    }),
  );
});

test("numbers and key order survive, and needless escapes do not", () => {
  expect(compact(pretty(String.raw`{"b":9007199254740993,"1":-0.10e+400,"c":"\u0072m"}`))).toBe(
    '{"b":9007199254740993,"1":-0.10e+400,"c":"rm"}',
  );
});

test("every argument is in a field", () => {
  fc.assert(
    fc.property(json, (text) => {
      const shown = fieldsOf(text).flatMap((field) => field.args);
      expect(new Set(shown)).toEqual(new Set(Object.keys(JSON.parse(text))));
    }),
  );
});

test("both texts can be read back from a diff", () => {
  fc.assert(
    fc.property(text, text, (old_string, new_string) => {
      const lines = fieldsOf(JSON.stringify({ old_string, new_string }))[0]?.text.split("\n") ?? [];
      const without = (sign: string) => lines.flatMap((line) => (line[0] === sign ? [] : line.slice(1))).join("\n");
      expect([without("+"), without("-")]).toEqual([old_string, new_string]);
    }),
  );
});

test("a list of edits hides nothing", () => {
  const shown = (edits: unknown[]) => fieldsOf(JSON.stringify({ edits })).map((field) => field.text);
  expect(shown([{ oldText: "a", newText: "b", all: true }])).toEqual(["-a\n+b", '{\n  "all": true\n}']);
  expect(shown([{ oldText: "a", newText: "b" }, "stray"]).join()).toContain("stray");
});

test("more arguments than are worth laying out are shown as JSON", () => {
  const many = JSON.stringify(Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`k${i}`, "v"])));
  expect(fieldsOf(many).map((field) => compact(field.text))).toEqual([many]);
  expect(jsonOf(asFields(many))).toBe(many);
});

test("highlighting keeps every character", () => {
  fc.assert(
    fc.property(text, text, fc.constantFrom("shell", "json"), (source, part, style) => {
      const lines = highlight(source, 0, source.length, style, [part]);
      expect(lines.map((runs) => runs.map((run) => run.text).join("")).join("\n")).toBe(source);
    }),
  );
});

test("a part is marked across the edge of a span", () => {
  const marked = (from: number, to: number) =>
    highlight("ls; rm -rf x", from, to, "text", ["rm -rf"])
      .flat()
      .filter((run) => run.marked)
      .map((run) => run.text);
  expect([marked(0, 6), marked(6, 12), marked(10, 12)]).toEqual([["rm"], [" -rf"], []]);
});

test("spans cover a long text in small pieces of whole characters", () => {
  fc.assert(
    fc.property(text, fc.nat(5000), (unit, times) => {
      const source = unit.repeat(times);
      const leaves = (span: Span): Span[] => {
        const children = childrenOf(source, span);
        return children.length ? children.flatMap(leaves) : [span];
      };
      let [at, line] = [0, 1];
      for (const leaf of leaves(spanOf(source))) {
        const piece = source.slice(leaf.from, leaf.to);
        expect([leaf.from, leaf.line, piece.length <= 2500, /\p{Cs}/u.test(piece)]).toEqual([at, line, true, false]);
        [at, line] = [leaf.to, line + piece.split("\n").length - 1];
      }
      expect(at).toBe(source.length);
    }),
    { numRuns: 40 },
  );
});

test("hidden characters are spelt out, and the world's scripts are not", () => {
  expect(visible("é 日本 שלום 😀\t\n")).toBe("é 日本 שלום 😀\t\n");
  expect(visibleLine("\n\t\r\u00a0\u2800\u3164\ufe0f\u{e0041}")).toBe(
    "‹\\n›‹U+0009›‹U+000D›‹U+00A0›‹U+2800›‹U+3164›‹U+FE0F›‹U+E0041›",
  );
});

test("a hidden character pasted into a field turns the edit into JSON, where it shows", () => {
  const draft = startDraft('{"command":"ls"}');
  expect(draft.as === "fields" && withEntry(draft, "command", "ls\u200b")).toEqual({
    as: "json",
    json: '{\n  "command": "ls\\u200b"\n}',
  });
});
