import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Arguments } from "../call/Arguments";
import { problemWith } from "../call/json";
import { Text } from "../call/Text";
import { escapeHidden } from "../call/visible";
import { Button } from "../ui/Button";
import { submitKeys, useKeys } from "../ui/keys";
import { Problem } from "../ui/layout";
import { ApproveButton } from "./ApproveButton";
import { CallBody } from "./CallBody";
import { canDecide, decide } from "./decide";
import { asFields, asJson, type Draft, jsonOf, mainEntry, restOf, startDraft, withEntry } from "./draft";
import { guarded } from "./guard";
import type { Card } from "./queue";

interface Props {
  card: Card;
  startAsJson: boolean;
  /** What goes above the buttons. */
  notice: ComponentChildren;
  cancel: () => void;
}

export function Editor({ card, startAsJson, notice, cancel }: Props) {
  const [draft, setDraft] = useState(() => (startAsJson ? asJson : startDraft)(card.request.argsText ?? "{}"));
  const problem = useMemo(() => (draft.as === "json" ? problemWith(draft.json) : ""), [draft]);
  const approve = () => problem || decide(card.request.id, { decision: "approved" }, jsonOf(draft));
  useKeys({ Submit: guarded(approve) });

  const boxes = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box =
      boxes.current?.querySelector<HTMLTextAreaElement>("textarea.main") ?? boxes.current?.querySelector("textarea");
    box?.focus();
  }, [draft.as]);

  return (
    <>
      <CallBody>
        <div class="editor-bar">
          <span class="muted">Policy checks your edit, and the agent is told.</span>
          <div class="segments">
            <button
              type="button"
              aria-pressed={draft.as === "fields"}
              disabled={problem !== ""}
              onClick={() => setDraft(asFields(jsonOf(draft)))}
            >
              Fields
            </button>
            <button
              type="button"
              aria-pressed={draft.as === "json"}
              onClick={() => problem || setDraft(asJson(jsonOf(draft)))}
            >
              JSON
            </button>
          </div>
        </div>
        <div class="stack" ref={boxes}>
          {draft.as === "fields" ? (
            <Entries draft={draft} onChange={setDraft} />
          ) : (
            <Box
              main
              label="Arguments as JSON"
              text={draft.json}
              onInput={(json) => setDraft({ as: "json", json: escapeHidden(json) })}
            />
          )}
        </div>
      </CallBody>
      <footer>
        {problem ? <Problem>{problem}</Problem> : notice}
        <div class="actions">
          <Button keys="Esc" onClick={cancel}>
            Cancel
          </Button>
          <ApproveButton keys={submitKeys} blocked={problem !== "" || !canDecide(card)} approve={approve}>
            Approve edit
          </ApproveButton>
        </div>
      </footer>
    </>
  );
}

function Entries({ draft, onChange }: { draft: Draft & { as: "fields" }; onChange: (draft: Draft) => void }) {
  const rest = useMemo(() => restOf(draft.json, draft.entries), [draft.json]);
  return (
    <>
      {draft.entries.map((entry) => (
        <Box
          key={entry.key}
          main={entry === mainEntry(draft)}
          label={entry.key}
          text={entry.text}
          onInput={(text) => onChange(withEntry(draft, entry.key, text))}
        />
      ))}
      {rest !== "{}" && (
        <>
          <p class="muted">These stay as they are, unless you edit the JSON:</p>
          <Arguments json={rest} />
        </>
      )}
    </>
  );
}

/** A text box as tall as its text, so that only the card scrolls and nothing hides within the box. */
function Box(props: { label: string; text: string; main: boolean; onInput: (text: string) => void }) {
  return (
    <label class="labelled">
      <Text>{props.label}</Text>
      <span class="growing" data-text={props.text}>
        <textarea
          class={props.main ? "main" : ""}
          rows={props.main ? 3 : 1}
          value={props.text}
          spellcheck={false}
          autocapitalize="off"
          autocomplete="off"
          autocorrect="off"
          onInput={(event) => props.onInput(event.currentTarget.value)}
        />
      </span>
    </label>
  );
}
