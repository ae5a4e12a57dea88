import fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";
import type { Approval } from "../api/wire";
import { idsOf, Queue, readingTime } from "./queue";

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

const request = (id: string) => ({ id }) as Approval;

function queueOf(...ids: string[]) {
  const queue = new Queue();
  queue.reconcile(ids.map(request));
  return queue;
}

test("nothing that the gate does moves a pending card that is selected or under the pointer", () => {
  const event = fc.tuple(fc.constantFrom("add", "end", "wait", "reconnect"), fc.nat(9));
  fc.assert(
    fc.property(fc.array(event, { maxLength: 30 }), fc.nat(4), fc.boolean(), (events, selected, pointedAt) => {
      const queue = queueOf("0", "1", "2", "3", "4");
      queue.select(String(selected));
      queue.setPointedAt(pointedAt);
      for (const [kind, n] of events) {
        const before = idsOf(queue.cards.value);
        const selectedId = queue.selectedId.value;
        const watched = idsOf(queue.pending.value).filter((id) => pointedAt || id === selectedId);
        if (kind === "add") queue.add(request(String(n)));
        if (kind === "end") queue.end([String(n)], {});
        if (kind === "wait") vi.advanceTimersByTime(n * 300);
        if (kind === "reconnect") queue.reconcile(queue.pending.value.slice(n % 2).map((card) => card.request));
        for (const id of watched) expect(idsOf(queue.cards.value).indexOf(id)).toBe(before.indexOf(id));
        if (watched.includes(selectedId)) expect(queue.selectedId.value).toBe(selectedId);
        if (queue.pending.value.length > 0) expect(queue.selected.value).toBeDefined();
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a card that ends elsewhere is read before the selection moves on", () => {
  const queue = queueOf("a", "b");
  queue.reconcile([request("b")]);
  expect(queue.selectedId.value).toBe("a");
  vi.advanceTimersByTime(readingTime);
  expect([queue.selectedId.value, idsOf(queue.cards.value)]).toEqual(["b", ["b"]]);
});

test("a new request does not wait behind an ended one, unless that is being written in", () => {
  for (const writing of [false, true]) {
    const queue = queueOf("a");
    queue.setWriting(writing);
    queue.end(["a"], {});
    queue.add(request("b"));
    expect(queue.selectedId.value).toBe(writing ? "a" : "b");
  }
});

test("a request asked for before it arrives is selected when it does", () => {
  const queue = new Queue();
  queue.select("b");
  queue.reconcile([request("a"), request("b")]);
  expect(queue.selectedId.value).toBe("b");
});
