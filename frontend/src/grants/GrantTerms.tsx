import { useId } from "preact/hooks";
import type { Allowance, Approval } from "../api/wire";
import { Text } from "../call/Text";
import { useFocus } from "../ui/keys";

const hour = 3_600_000;

const terms: { name: string; words: string; allowance: Allowance }[] = [
  { name: "This session", words: "for this session, a day at most", allowance: { session: true } },
  { name: "1 hour", words: "for one hour", allowance: { durationMs: hour } },
  { name: "1 day", words: "for one day", allowance: { durationMs: 24 * hour } },
  { name: "1 week", words: "for one week", allowance: { durationMs: 7 * 24 * hour } },
  { name: "Always", words: "until you revoke it", allowance: { always: true } },
];

type Subject = Pick<Approval, "agentId" | "project" | "session" | "offer">;

export function defaultAllowance({ session }: Subject): Allowance {
  return session ? { session: true } : { durationMs: hour };
}

interface Props {
  subject: Subject;
  allowance: Allowance;
  onChange: (allowance: Allowance) => void;
}

/** The choices for a grant, and in full what it would cover. The choices take the focus, so they come first. */
export function GrantTerms({ subject, allowance, onChange }: Props) {
  const group = useId();
  const focus = useFocus<HTMLInputElement>();
  const { anyProject } = allowance;
  const chosen = terms.find(
    ({ allowance: term }) => term.durationMs === allowance.durationMs && term.session === allowance.session,
  );
  const where = subject.project ? `in ${subject.project}` : "outside any project";
  return (
    <div class="grant-terms">
      <div class="choices">
        <div class="segments" role="radiogroup" aria-label="How long">
          {terms
            .filter((term) => subject.session || !term.allowance.session)
            .map((term) => (
              <label key={term.name}>
                <input
                  type="radio"
                  name={group}
                  ref={term === chosen ? focus : undefined}
                  checked={term === chosen}
                  onChange={() => onChange({ ...term.allowance, anyProject })}
                />
                {term.name}
              </label>
            ))}
        </div>
        <label class="check">
          <input
            type="checkbox"
            checked={anyProject ?? false}
            onChange={() => onChange({ ...allowance, anyProject: !anyProject })}
          />
          Any project
        </label>
      </div>
      <div class="scope">
        <p>
          Stop asking when{" "}
          <strong>
            <Text>{subject.agentId}</Text>
          </strong>{" "}
          works <Text>{anyProject ? "in any project" : where}</Text>, {chosen?.words}, about:
        </p>
        <ul>
          {subject.offer.map(({ label }) => (
            <li key={label}>
              <Text>{label}</Text>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
