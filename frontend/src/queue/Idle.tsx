import { connection, pause } from "../api/connection";
import { TestButton } from "../setup/Clients";
import { Welcome, welcoming } from "../setup/Welcome";
import { Empty, Loading } from "../ui/layout";

/** The queue with nothing in it. */
export function Idle() {
  const { state } = connection.value;
  if (state === "connecting") return <Loading />;
  if (state === "live" && !pause.value && welcoming.value) return <Welcome />;
  return (
    <>
      <h1 class="sr-only">Queue</h1>
      {state !== "live" ? (
        <Empty icon="warning" title="Not connected">
          <p>Requests may be waiting. None of them runs without an answer.</p>
        </Empty>
      ) : pause.value ? (
        <Empty icon="pause" title="Paused">
          <p>Every call is denied until you resume, even after a restart.</p>
        </Empty>
      ) : (
        <Empty icon="check" title="Nothing is waiting">
          <p>When an agent needs your approval, its request appears here.</p>
          <TestButton />
        </Empty>
      )}
    </>
  );
}
