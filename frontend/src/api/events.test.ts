import fc from "fast-check";
import { expect, test } from "vitest";
import { eventReader } from "./events";

test("messages are the same wherever the stream is cut", () => {
  const stream = ': connected\n\ndata: {"type":"new"}\n\n: ping\n\ndata: {"type":"ready"}\r\n\r\n';
  fc.assert(
    fc.property(fc.array(fc.nat(stream.length)), (cuts) => {
      const read = eventReader();
      const starts = [0, ...cuts.sort((a, b) => a - b)];
      const messages = starts.flatMap((start, i) => read(stream.slice(start, starts[i + 1])));
      expect(messages).toEqual([{ type: "new" }, { type: "ready" }]);
    }),
    { seed: 1 },
  );
});
