import { useEffect, useState } from "preact/hooks";
import { get, messageOf } from "./client";

type Topic = "history" | "grants" | "devices" | "health" | "activity" | "setup";

const changes = new EventTarget();

/** Makes the views that show a topic fetch it again. With no topic, all do. */
export function changed(topic = "all") {
  changes.dispatchEvent(new Event(topic));
}

export interface Fetched<T> {
  data?: T;
  error?: string;
  /** Whether data is still that of an earlier path. */
  stale: boolean;
}

/** Fetches a path, and again whenever one of its topics changes. */
export function useFetched<T>(path: string, ...topics: Topic[]): Fetched<T> {
  const [answer, setAnswer] = useState<{ path?: string; data?: T; error?: string }>({});
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let wanted = true;
    let busy = false;
    let loaded = false;

    async function refresh() {
      if (busy || !wanted || signal.aborted || (loaded && document.hidden)) return;
      [busy, wanted, loaded] = [true, false, true];
      const started = performance.now();
      const outcome = await get<T>(path, signal).then(
        (data) => ({ data }),
        (error) => ({ error: messageOf(error) }),
      );
      if (signal.aborted) return;
      setAnswer({ path, ...outcome });
      // A busy gate changes all the time. Resting in proportion keeps a costly query from loading it.
      const rest = Math.min(Math.max(250, 5 * (performance.now() - started)), 10_000);
      await new Promise((resolve) => setTimeout(resolve, rest));
      busy = false;
      void refresh();
    }

    function onChange() {
      wanted = true;
      void refresh();
    }
    for (const topic of ["all", ...topics]) changes.addEventListener(topic, onChange, { signal });
    document.addEventListener("visibilitychange", refresh, { signal });
    void refresh();
    return () => leaving.abort();
  }, [path, ...topics]);
  return { data: answer.data, error: answer.error, stale: answer.path !== path };
}
