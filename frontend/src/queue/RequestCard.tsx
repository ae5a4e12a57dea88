import { useState } from "preact/hooks";
import { isLive } from "../api/connection";
import { Arguments } from "../call/Arguments";
import { Claim, Facts, originOf, Why } from "../call/Context";
import { actionOf, titleOf } from "../call/summary";
import { Text } from "../call/Text";
import { defaultAllowance, GrantTerms } from "../grants/GrantTerms";
import { Button } from "../ui/Button";
import { decider, statusName } from "../ui/format";
import { submitKeys, useKeys } from "../ui/keys";
import { Problem } from "../ui/layout";
import { ApproveButton } from "./ApproveButton";
import { CallBody } from "./CallBody";
import { Countdown } from "./Countdown";
import { DenyForm } from "./DenyForm";
import { canDecide, decide } from "./decide";
import { Editor } from "./Editor";
import { guarded, useGuard } from "./guard";
import { QuestionAnswers, QuestionText } from "./Question";
import { type Card, queue } from "./queue";

type Form = "deny" | "grant" | "edit" | "json" | undefined;

/** One request, whole, with the ways to answer it. */
export function RequestCard({ card }: { card: Card }) {
  const { request } = card;
  const [form, setForm] = useState<Form>();
  // Approve appears where a form's Cancel was, so a double tap must not reach it.
  useGuard(isLive(), form === undefined);

  function open(next: Form) {
    if (next && !canDecide(card)) return;
    setForm(next);
    queue.setWriting(next !== undefined);
  }
  const cancel = () => open(undefined);
  useKeys({ Escape: form && cancel });

  const notice = <Notice card={card} />;
  return (
    <article class={card.ending ? "card ended" : "card"} aria-label={titleOf(request)}>
      <Heading card={card} />
      {form === "edit" || form === "json" ? (
        <Editor card={card} startAsJson={form === "json"} notice={notice} cancel={cancel} />
      ) : (
        <>
          <CallBody>
            <Call card={card} />
          </CallBody>
          <footer>
            {notice}
            {form === "deny" && (
              <DenyForm
                label="Deny"
                blocked={!canDecide(card)}
                deny={(reason) => decide(request.id, { decision: "denied", reason })}
                cancel={cancel}
              />
            )}
            {form === "grant" && <GrantForm card={card} cancel={cancel} />}
            {!form && request.question && (
              <QuestionAnswers card={card} choices={request.question.choices} decline={() => open("deny")} />
            )}
            {!form && !request.question && <Answers card={card} open={open} />}
          </footer>
        </>
      )}
    </article>
  );
}

export function Heading({ card: { request, ending } }: { card: Card }) {
  return (
    <header>
      <h2>
        <strong>
          <Text>{request.agentId}</Text>
        </strong>{" "}
        wants to {actionOf(request)}
      </h2>
      {ending ? <span class="countdown">{statusName(ending.result)}</span> : <Countdown request={request} dial />}
      <Facts facts={originOf(request)} />
    </header>
  );
}

export function Call({ card: { request } }: { card: Card }) {
  if (request.question) return <QuestionText question={request.question} />;
  return (
    <>
      <Why call={request} />
      <Arguments json={request.argsText} causes={request.causes} />
      <Claim call={request} />
    </>
  );
}

function Notice({ card: { ending, failure, sending } }: { card: Card }) {
  if (!ending || sending) return <Problem>{failure}</Problem>;
  const by = decider(ending);
  return (
    <p class="ending" role="status">
      <Text>{`${statusName(ending.result)}${by ? ` by ${by}` : ""}. There is nothing left to answer.`}</Text>
    </p>
  );
}

function Answers({ card, open }: { card: Card; open: (form: Form) => void }) {
  const { request } = card;
  const blocked = !canDecide(card);
  const grantable = request.offer.length > 0;
  const approve = () => decide(request.id, { decision: "approved" });
  useKeys({
    a: guarded(approve),
    d: () => open("deny"),
    e: () => open("edit"),
    E: () => open("json"),
    g: grantable && (() => open("grant")),
    j: () => queue.step(1),
    k: () => queue.step(-1),
  });
  return (
    <div class="actions">
      <Button keys="D" aria-disabled={blocked} onClick={() => open("deny")}>
        Deny…
      </Button>
      <Button keys="E" aria-disabled={blocked} onClick={() => open("edit")}>
        Edit…
      </Button>
      {grantable && (
        <Button keys="G" aria-disabled={blocked} onClick={() => open("grant")}>
          Stop asking…
        </Button>
      )}
      <ApproveButton keys="A" blocked={blocked} approve={approve}>
        Approve
      </ApproveButton>
    </div>
  );
}

function GrantForm({ card, cancel }: { card: Card; cancel: () => void }) {
  const [allow, setAllow] = useState(defaultAllowance(card.request));
  const approve = () => decide(card.request.id, { decision: "approved", allow });
  useGuard();
  useKeys({ Submit: guarded(approve) });
  return (
    <>
      <GrantTerms subject={card.request} allowance={allow} onChange={setAllow} />
      <div class="actions">
        <Button keys="Esc" onClick={cancel}>
          Cancel
        </Button>
        <ApproveButton keys={submitKeys} blocked={!canDecide(card)} approve={approve}>
          Approve and grant
        </ApproveButton>
      </div>
    </>
  );
}
