import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { baseName, headlineOf, titleOf } from "../call/summary";
import { Text } from "../call/Text";
import { statusName } from "../ui/format";
import { Countdown } from "./Countdown";
import { type Card, queue } from "./queue";

// All rows have one height, so only those on screen need drawing.
const rowHeight = 76;
const spareRows = 3;

export function List({ onOpen }: { onOpen: () => void }) {
  const cards = queue.cards.value;
  const selectedId = queue.selectedId.value;
  const element = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const followScroll = () => setTopRow(Math.floor((element.current?.scrollTop ?? 0) / rowHeight));

  useLayoutEffect(() => {
    const list = element.current;
    if (!list) return;
    const top = cards.findIndex((card) => card.request.id === selectedId) * rowHeight;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + rowHeight - list.clientHeight));
    followScroll();
  }, [selectedId]);
  useEffect(() => () => queue.setPointedAt(false), []);

  const first = Math.max(0, topRow - spareRows);
  const last = topRow + Math.ceil(Math.max(screen.height, innerHeight) / rowHeight) + spareRows;
  return (
    <div
      class="rows"
      ref={element}
      onScroll={followScroll}
      onPointerEnter={() => queue.setPointedAt(true)}
      onPointerLeave={() => queue.setPointedAt(false)}
    >
      <ul aria-label="Requests" style={{ height: cards.length * rowHeight, paddingTop: first * rowHeight }}>
        {cards.slice(first, last).map((card, i) => (
          <li
            key={card.request.id}
            style={{ height: rowHeight }}
            aria-posinset={first + i + 1}
            aria-setsize={cards.length}
          >
            <Row card={card} selected={card.request.id === selectedId} onOpen={onOpen} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function Row({ card, selected, onOpen }: { card: Card; selected: boolean; onOpen: () => void }) {
  const { request, ending } = card;
  function open() {
    queue.uncheckAll();
    queue.select(request.id);
    onOpen();
  }
  return (
    <div class={`row ${selected ? "selected" : ""} ${ending ? "ended" : ""}`}>
      <label>
        <input
          type="checkbox"
          aria-label={`Select: ${titleOf(request)}`}
          checked={card.checked ?? false}
          disabled={ending !== undefined}
          onChange={() => queue.update([request.id], { checked: !card.checked })}
        />
      </label>
      <button type="button" aria-current={selected} onClick={open}>
        <span class="who">
          <Text>{request.agentId}</Text>
        </span>
        {ending ? <span class="countdown">{statusName(ending.result)}</span> : <Countdown request={request} />}
        <span class="headline">{headlineOf(request) || "No arguments"}</span>
        <span class="where">
          <Text>{[baseName(request.project ?? ""), request.tool].filter(Boolean).join(" · ")}</Text>
        </span>
      </button>
    </div>
  );
}
