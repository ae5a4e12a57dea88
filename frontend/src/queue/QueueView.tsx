import { useLayoutEffect } from "preact/hooks";
import { headlineOf, titleOf } from "../call/summary";
import { visibleLine } from "../call/visible";
import { Button } from "../ui/Button";
import { Icon } from "../ui/Icon";
import { useKeys } from "../ui/keys";
import { Batch } from "./Batch";
import { restartGuard } from "./guard";
import { Idle } from "./Idle";
import { List } from "./List";
import { listing } from "./listing";
import { idsOf, queue } from "./queue";
import { RequestCard } from "./RequestCard";

function showList(show: boolean) {
  listing.value = show;
  restartGuard();
}

export function QueueView() {
  return queue.cards.value.length > 0 ? <Cards /> : <Idle />;
}

function Cards() {
  const selected = queue.selected.value;
  const checked = queue.checked.value;
  const pending = queue.pending.value;
  const allChecked = pending.length > 0 && pending.every((card) => card.checked);
  const toggleAll = () => (allChecked ? queue.uncheckAll() : queue.update(idsOf(pending), { checked: true }));
  useKeys({
    x: selected && !selected.ending && (() => queue.update([selected.request.id], { checked: !selected.checked })),
    X: toggleAll,
  });
  useLayoutEffect(
    () => () => {
      listing.value = false;
      queue.setWriting(false);
    },
    [],
  );

  return (
    <div class={listing.value ? "queue listing" : "queue"}>
      <div class="list">
        <header>
          <label>
            <input type="checkbox" aria-label="Select all" checked={allChecked} onChange={toggleAll} />
          </label>
          <h1>{pending.length} waiting</h1>
          <span class="narrow-only">
            <Button look="quiet" onClick={() => showList(false)}>
              {checked.length ? `Review ${checked.length}` : "Back"}
            </Button>
          </span>
        </header>
        <List onOpen={() => listing.value && showList(false)} />
      </div>
      <div class="pane">
        <Pager />
        {checked.length > 0 ? (
          <Batch cards={checked} />
        ) : (
          selected && <RequestCard key={selected.request.id} card={selected} />
        )}
      </div>
      <p class="sr-only" aria-live="polite">
        {selected &&
          `${titleOf(selected.request)}: ${headlineOf(selected.request)}. ${visibleLine(selected.request.why)}`}
      </p>
    </div>
  );
}

function Pager() {
  const pending = queue.pending.value;
  const place = pending.findIndex((card) => card.request.id === queue.selectedId.value) + 1;
  return (
    <div class="pager narrow-only">
      <Button look="quiet" onClick={() => showList(true)}>
        {place > 0 && `${place} of `}
        {pending.length} waiting
      </Button>
      <Button look="quiet" aria-label="Previous request" disabled={place === 1} onClick={() => queue.step(-1)}>
        <Icon name="previous" />
      </Button>
      <Button look="quiet" aria-label="Next request" disabled={place === pending.length} onClick={() => queue.step(1)}>
        <Icon name="next" />
      </Button>
    </div>
  );
}
