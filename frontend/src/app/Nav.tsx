import { useState } from "preact/hooks";
import { post, remove } from "../api/client";
import { pause } from "../api/connection";
import { queue } from "../queue/queue";
import { attempt } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { show, view, views } from "./views";

export const resume = () => remove("mobile/pause");

export function Nav({ degraded }: { degraded: boolean }) {
  const waiting = queue.pending.value.length;
  const [pausing, setPausing] = useState(false);
  return (
    <nav aria-label="Views">
      <div class="logo">
        <Icon name="logo" />
      </div>
      {views.map((name) => (
        <button
          key={name}
          type="button"
          aria-current={view.value === name ? "page" : undefined}
          onClick={() => show(name)}
        >
          <Icon name={name} />
          {name.charAt(0).toUpperCase() + name.slice(1)}
          {name === "queue" && waiting > 0 && <span class="badge">{waiting > 99 ? "99+" : waiting}</span>}
          {name === "status" && degraded && (
            <span class="badge" role="img" aria-label="needs attention">
              !
            </span>
          )}
        </button>
      ))}
      <button type="button" class="stop" onClick={() => (pause.value ? attempt(resume) : setPausing(true))}>
        <Icon name={pause.value ? "resume" : "pause"} />
        {pause.value ? "Resume" : "Pause"}
      </button>
      {pausing && (
        <Confirm
          title="Deny all and pause?"
          verb="Deny all and pause"
          action={() => post("mobile/pause")}
          onClose={() => setPausing(false)}
        >
          Every waiting request is denied, and so is every call from any agent until you resume.
        </Confirm>
      )}
    </nav>
  );
}
