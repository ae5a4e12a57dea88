import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isLive } from "../api/connection";
import { Button } from "../ui/Button";
import { count } from "../ui/format";
import { useKeys } from "../ui/keys";
import { Problem } from "../ui/layout";
import { ApproveButton } from "./ApproveButton";
import { CallBody } from "./CallBody";
import { DenyForm } from "./DenyForm";
import { canDecide, decideAll } from "./decide";
import { guarded, useGuard } from "./guard";
import { type Card, idsOf, queue } from "./queue";
import { Call, Heading } from "./RequestCard";

// Nobody reads more than this in one go. The rest follow once these are answered.
const pageSize = 10;

/** The ticked requests, each whole. All can be denied, but only those that have been on screen approved. */
export function Batch({ cards }: { cards: Card[] }) {
  const [denying, setDenying] = useState(false);
  const [seen, setSeen] = useState<ReadonlySet<string>>(new Set());
  const waiting = cards.filter((card) => !card.ending);
  const firstWaiting = Math.max(
    0,
    cards.findIndex((card) => !card.ending),
  );
  const pageStart = firstWaiting - (firstWaiting % pageSize);
  const page = cards.slice(pageStart, pageStart + pageSize);
  const later = cards.length - pageStart - page.length;
  // A question is answered on its own card.
  const isCall = (card: Card) => !card.ending && !card.request.question;
  const shown = page.filter((card) => isCall(card) && edges.every((edge) => seen.has(card.request.id + edge)));
  const unseen = waiting.filter(isCall).length - shown.length;
  // The number on the button must not grow under a press.
  useGuard(idsOf(shown).join(), isLive(), denying);

  function openDenial(open: boolean) {
    setDenying(open);
    queue.setWriting(open);
  }
  useLayoutEffect(() => () => queue.setWriting(false), []);
  async function approve() {
    await decideAll(shown, "approved");
    queue.dismiss(idsOf(queue.checked.value.filter((card) => card.ending)));
  }
  useKeys(
    denying
      ? { Escape: () => openDenial(false) }
      : {
          a: guarded(approve),
          d: () => openDenial(true),
          j: () => queue.step(1),
          k: () => queue.step(-1),
          Escape: () => queue.uncheckAll(),
        },
  );

  const see = (mark: string) => setSeen((before) => new Set(before).add(mark));
  return (
    <article class="card batch" aria-label="Selected requests">
      <header>
        <h2>
          <strong>{count(waiting.length, "request")}</strong> selected
        </h2>
        <Button look="quiet" keys="Esc" onClick={() => queue.uncheckAll()}>
          Clear
        </Button>
      </header>
      <CallBody key={page[0]?.request.id}>
        {page.map((card) => (
          <div key={card.request.id} class={card.ending ? "batch-call ended" : "batch-call"}>
            <Edge onSeen={() => see(card.request.id + edges[0])} />
            <Heading card={card} />
            <Call card={card} />
            <Edge onSeen={() => see(card.request.id + edges[1])} />
          </div>
        ))}
        {later > 0 && <p class="muted">The other {later} follow when these are answered.</p>}
      </CallBody>
      <footer>
        <Problem>{cards.find((card) => card.failure)?.failure}</Problem>
        {denying ? (
          <DenyForm
            label={`Deny ${waiting.length}`}
            blocked={!waiting.some(canDecide)}
            deny={(reason) => decideAll(waiting, "denied", reason)}
            cancel={() => openDenial(false)}
          />
        ) : (
          <div class="actions">
            <Button keys="D" onClick={() => openDenial(true)}>
              Deny {waiting.length}…
            </Button>
            {unseen > 0 && <span class="muted hint">{unseen} not yet seen</span>}
            <ApproveButton keys="A" blocked={!shown.some(canDecide)} approve={approve}>
              Approve {shown.length}
              {unseen > 0 && " seen"}
            </ApproveButton>
          </div>
        )}
      </footer>
    </article>
  );
}

const edges = [":top", ":bottom"] as const;

function Edge({ onSeen }: { onSeen: () => void }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && onSeen(), {
      root: element.current?.closest(".scroller"),
      rootMargin: "0px 0px -26px", // what is behind the "more" bar is not on screen
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return <div ref={element} class="edge" />;
}
