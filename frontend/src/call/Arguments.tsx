import { useMemo } from "preact/hooks";
import type { Cause } from "../api/wire";
import { count } from "../ui/format";
import { Code } from "./Code";
import { type Field, fieldsOf } from "./fields";
import { Text } from "./Text";

const mostMarks = 50;

/** Every argument of a call, with the parts that tripped a rule marked. */
export function Arguments({ json = "{}", causes = [] }: { json?: string; causes?: Cause[] }) {
  const fields = useMemo(() => fieldsOf(json), [json]);
  const partsIn = (field: Field) =>
    causes.flatMap(({ arg = "", part, granted }) => (part && !granted && field.args.includes(arg) ? part : []));
  if (fields.length === 0) return <p class="muted">No arguments.</p>;
  return (
    <dl class="arguments">
      {fields.map((field) => (
        <div key={field.label + field.style} class={`field as-${field.style}`}>
          <dt>
            <Text>{field.label}</Text>
            {field.text === "" && <span class="size">empty</span>}
            {field.text.length > 2000 && <span class="size">{count(field.text.length, "character")}</span>}
          </dt>
          <dd>
            <Code text={field.text} style={field.style} parts={partsIn(field).slice(0, mostMarks)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
