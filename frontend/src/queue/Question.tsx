import { useState } from "preact/hooks";
import type { Question } from "../api/wire";
import { Text } from "../call/Text";
import { Button } from "../ui/Button";
import { submitKeys, useKeys } from "../ui/keys";
import { ApproveButton } from "./ApproveButton";
import { canDecide, decide } from "./decide";
import { guarded } from "./guard";
import { type Card, queue } from "./queue";

export function QuestionText({ question }: { question: Question }) {
  return (
    <>
      <p class="question">
        <Text lines>{question.text}</Text>
      </p>
      {question.context && (
        <p class="question-context">
          <Text lines>{question.context}</Text>
        </p>
      )}
      <p class="muted">These are the agent's own words. Airlock itself never asks for a password or a token.</p>
    </>
  );
}

/** One of the choices if there are any, and otherwise the person's own words or a plain yes. */
export function QuestionAnswers({ card, choices, decline }: { card: Card; choices: string[]; decline: () => void }) {
  const [answer, setAnswer] = useState("");
  const hasChoices = choices.length > 0;
  const blocked = !canDecide(card) || (hasChoices && !answer);
  const words = hasChoices ? answer : answer.trim();
  const send = () => blocked || decide(card.request.id, { decision: "approved", answer: words });
  function write(text: string) {
    setAnswer(text);
    queue.setWriting(text !== "");
  }
  useKeys({ Submit: guarded(send), d: decline, j: () => queue.step(1), k: () => queue.step(-1) });
  return (
    <div class="deny-form">
      {hasChoices ? (
        <fieldset class="answers" aria-label="Your answer">
          {choices.map((choice) => (
            <label key={choice}>
              <input type="radio" name="answer" checked={answer === choice} onChange={() => write(choice)} />
              <span>
                <Text>{choice}</Text>
              </span>
            </label>
          ))}
        </fieldset>
      ) : (
        <label class="labelled">
          Your answer
          <input
            type="text"
            maxLength={2000}
            autocomplete="off"
            value={answer}
            onInput={(event) => write(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && !event.isComposing && words && guarded(send)()}
          />
        </label>
      )}
      <div class="actions">
        <Button keys="D" aria-disabled={!canDecide(card)} onClick={decline}>
          Deny…
        </Button>
        <ApproveButton keys={submitKeys} blocked={blocked} approve={send}>
          {hasChoices || words ? "Send answer" : "Yes"}
        </ApproveButton>
      </div>
    </div>
  );
}
