import { useEffect, useRef, useState } from "preact/hooks";
import { changed, useFetched } from "../api/changes";
import { download, get } from "../api/client";
import type { Approvals, Health } from "../api/wire";
import { visibleLine } from "../call/visible";
import { ActionButton } from "../ui/Button";
import { statusName } from "../ui/format";
import { Icon } from "../ui/Icon";
import { useKeys } from "../ui/keys";
import { Empty, Loaded, Page } from "../ui/layout";
import { Entry } from "./Entry";
import { Insights } from "./Insights";

const decided = ["approved", "denied", "timeout", "cancelled"];
const automaticStatuses = ["allowed", "blocked"];

function useDebounced<T>(value: T) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 150);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function HistoryView() {
  const [search, setSearch] = useState("");
  const [agent, setAgent] = useState("");
  const [status, setStatus] = useState("");
  const [automatic, setAutomatic] = useState(false);
  const agents = useFetched<Health>("health", "health").data?.agents ?? [];
  const searchBox = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => searchBox.current?.focus() });
  // The stream does not announce automatic verdicts.
  useEffect(() => {
    const timer = setInterval(() => changed("history"), 10_000);
    return () => clearInterval(timer);
  }, []);

  const filters = { q: useDebounced(search.trim()), agent, status, automatic: automatic ? "1" : "" };
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  const exportAs = (format: string) => () =>
    download(`airlock-history.${format}`, `mobile/approvals/export?format=${format}&${query}`);

  function toggleAutomatic() {
    setAutomatic(!automatic);
    if (automaticStatuses.includes(status)) setStatus("");
  }

  return (
    <Page
      title="History"
      actions={
        <>
          <ActionButton action={exportAs("csv")}>Export CSV</ActionButton>
          <ActionButton action={exportAs("jsonl")}>Export JSON Lines</ActionButton>
        </>
      }
    >
      <Insights />
      <div class="filters">
        <label class="search">
          <Icon name="search" />
          <input
            ref={searchBox}
            type="search"
            aria-label="Search"
            placeholder="Search"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        </label>
        <select aria-label="Agent" value={agent} onChange={(event) => setAgent(event.currentTarget.value)}>
          <option value="">All agents</option>
          {agents.map((name) => (
            <option key={name} value={name}>
              {visibleLine(name)}
            </option>
          ))}
        </select>
        <select aria-label="Result" value={status} onChange={(event) => setStatus(event.currentTarget.value)}>
          <option value="">All results</option>
          {[...decided, ...(automatic ? automaticStatuses : [])].map((name) => (
            <option key={name} value={name}>
              {statusName(name)}
            </option>
          ))}
        </select>
        <label class="check">
          <input type="checkbox" checked={automatic} onChange={toggleAutomatic} />
          Automatic verdicts
        </label>
      </div>
      <Entries path={`mobile/approvals/history?args=text&${query}`} filtered={Boolean(filters.q || agent || status)} />
    </Page>
  );
}

function Entries({ path, filtered }: { path: string; filtered: boolean }) {
  const newest = useFetched<Approvals>(path, "history");
  // Once older pages are open the list stands still, or a gap would grow between them and the newest.
  const [paged, setPaged] = useState<Approvals & { path: string }>();
  useEffect(() => setPaged(undefined), [path]);

  function list({ approvals, next }: Approvals) {
    async function showOlder() {
      const older = await get<Approvals>(`${path}&cursor=${encodeURIComponent(next ?? "")}`);
      setPaged({ path, approvals: [...approvals, ...older.approvals], next: older.next });
    }
    if (approvals.length === 0 && !next) {
      return (
        <Empty icon={filtered ? "search" : "history"} title={filtered ? "Nothing matches" : "No history yet"}>
          <p>
            {filtered
              ? "Try other words, or include automatic verdicts."
              : "Requests appear here once they have ended."}
          </p>
        </Empty>
      );
    }
    return (
      <>
        <ul class="items" aria-label="Past calls" aria-busy={newest.stale}>
          {approvals.map((call) => (
            <Entry key={call.id} call={call} />
          ))}
        </ul>
        {next && !newest.stale && <ActionButton action={showOlder}>Show older</ActionButton>}
      </>
    );
  }
  return <Loaded from={paged?.path === path ? { data: paged, stale: false } : newest}>{list}</Loaded>;
}
