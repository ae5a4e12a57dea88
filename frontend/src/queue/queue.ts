import { batch, computed, signal } from "@preact/signals";
import type { Approval, Message } from "../api/wire";

type Ending = Pick<Message, "result" | "decidedBy" | "decidedVia">;

export interface Card {
  request: Approval;
  /** Set once the request has ended. The card stays for as long as removing it would move another. */
  ending?: Ending;
  /** Whether an ended card has been up for long enough to be read. */
  read?: boolean;
  /** Whether this page's decision is on its way to the gate. */
  sending?: boolean;
  /** Why the last decision was refused. */
  failure?: string;
  checked?: boolean;
}

export const readingTime = 1500;

/** The cards on screen and which is selected. New ones join at the end, so no card ever moves for them. */
export class Queue {
  readonly cards = signal<Card[]>([]);
  readonly pending = computed(() => this.cards.value.filter((card) => !card.ending));
  readonly checked = computed(() => this.cards.value.filter((card) => card.checked));
  readonly selectedId = signal("");
  readonly selected = computed(() => this.find(this.selectedId.value));

  private pointedAt = false;
  private writing = false;
  private awaitedId = "";

  find(id: string) {
    return this.cards.value.find((card) => card.request.id === id);
  }

  reset() {
    this.cards.value = [];
    this.selectedId.value = "";
  }

  /** Takes the gate's list of all that is pending, and returns those that are new. */
  reconcile(requests: Approval[]) {
    const current = new Set(requests.map((request) => request.id));
    const known = new Set(idsOf(this.cards.value));
    const gone = [...known].filter((id) => !current.has(id));
    this.end(gone, {});
    const newcomers = requests.filter((request) => !known.has(request.id));
    this.append(newcomers);
    return newcomers;
  }

  add(request: Approval) {
    if (!this.find(request.id)) this.append([request]);
  }

  private append(requests: Approval[]) {
    batch(() => {
      const idle = this.pending.value.length === 0 && !this.writing;
      // With nothing else waiting, a new request does not queue behind an ended one.
      const kept = idle ? this.cards.value.map((card) => ({ ...card, read: true })) : this.cards.value;
      this.cards.value = [...kept, ...requests.map((request) => ({ request }))];
      if (this.find(this.awaitedId)) this.select(this.awaitedId);
      else if (idle) this.tidy();
    });
  }

  update(ids: string[], change: Partial<Card>) {
    const chosen = new Set(ids);
    this.cards.value = this.cards.value.map((card) => (chosen.has(card.request.id) ? { ...card, ...change } : card));
  }

  uncheckAll() {
    if (this.checked.value.length > 0) this.update(idsOf(this.checked.value), { checked: false });
  }

  /** Notes that requests have ended, wherever that was. */
  end(ids: string[], ending: Ending) {
    const chosen = new Set(ids);
    const ended = idsOf(this.pending.value).filter((id) => chosen.has(id));
    if (ended.length === 0) return;
    this.update(ended, { ending, failure: undefined });
    setTimeout(() => {
      this.update(ended, { read: true });
      this.tidy();
    }, readingTime);
  }

  /** Moves on from ended cards at the person's wish. */
  dismiss(ids: string[]) {
    batch(() => {
      this.update(ids, { read: true, sending: false, checked: false });
      if (ids.includes(this.selectedId.value)) this.writing = false;
      this.tidy();
    });
  }

  /** Selects a card, now or when it arrives. */
  select(id: string) {
    this.awaitedId = this.find(id) ? "" : id;
    if (this.awaitedId || id === this.selectedId.value) return;
    batch(() => {
      this.writing = false;
      this.selectedId.value = id;
      this.sweep(0);
    });
  }

  /** Selects the next pending card in a direction, if there is one. */
  step(direction: 1 | -1) {
    const next = this.neighbour(direction);
    if (next) this.select(next.request.id);
  }

  /** While the pointer is over the list, ended cards keep their places. */
  setPointedAt(pointedAt: boolean) {
    this.pointedAt = pointedAt;
    this.tidy();
  }

  /** While a form is open, its card stays selected even if it ends: the next keys are meant for the form. */
  setWriting(writing: boolean) {
    this.writing = writing;
    this.tidy();
  }

  private position() {
    return this.cards.value.findIndex((card) => card.request.id === this.selectedId.value);
  }

  private neighbour(direction: 1 | -1) {
    const at = this.position();
    const waiting = (card: Card, i: number) => !card.ending && Math.sign(i - at) === direction;
    return direction > 0 ? this.cards.value.find(waiting) : this.cards.value.findLast(waiting);
  }

  private tidy() {
    batch(() => {
      if (this.checked.value.every(isSpent) && !this.writing) this.uncheckAll();
      const selected = this.selected.value;
      if (selected && (this.writing || !isSpent(selected))) return this.sweep(this.position());
      this.selectedId.value = (this.neighbour(1) ?? this.neighbour(-1))?.request.id ?? "";
      this.sweep(0);
    });
  }

  /** Drops the spent cards from an index on. */
  private sweep(from: number) {
    if (this.pointedAt && this.pending.value.length > 0) return;
    const stays = (card: Card, i: number) =>
      i < from || !isSpent(card) || card.checked || card.request.id === this.selectedId.value;
    if (!this.cards.value.every(stays)) this.cards.value = this.cards.value.filter(stays);
  }
}

export function idsOf(cards: Card[]) {
  return cards.map((card) => card.request.id);
}

function isSpent(card: Card) {
  return card.ending !== undefined && card.read === true && !card.sending;
}

export const queue = new Queue();
