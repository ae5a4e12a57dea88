import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Style } from "./fields";
import { highlight, type Run } from "./highlight";
import { childrenOf, type Span, spanOf } from "./spans";
import { Text } from "./Text";
import { hasHidden } from "./visible";

interface Source {
  text: string;
  style: Style;
  /** The offending parts, to mark. */
  parts: string[];
}

/** All of a text, however long. A gutter tells real line breaks from wrapping. */
export function Code({ text, style, parts = [] }: Omit<Source, "parts"> & Partial<Source>) {
  const partsKey = parts.join("\n");
  // The same element on every draw lets Preact skip the whole tree.
  return useMemo(() => {
    const span = spanOf(text);
    return (
      <div key={text} class={`code ${style}`} style={{ "--digits": String(span.breaks + 1).length }}>
        <Branch source={{ text, style, parts }} span={span} />
      </div>
    );
  }, [text, style, partsKey]);
}

interface SpanProps {
  source: Source;
  span: Span;
}

function Branch({ source, span }: SpanProps) {
  const children = childrenOf(source.text, span);
  if (children.length === 0) return <Lines source={source} span={span} />;
  return (
    <>
      {children.map((child, i) => (
        <NearScreen key={child.from} source={source} span={child} open={i === 0} />
      ))}
    </>
  );
}

// Browsers cap an element's height, so a closed span claims no more than this.
const tallestGuess = 200_000;

function NearScreen({ source, span, open }: SpanProps & { open: boolean }) {
  const element = useRef<HTMLDivElement>(null);
  const guess = Math.min(tallestGuess, 20 * Math.max(span.breaks, (span.to - span.from) / 64));
  const [closedHeight, setClosedHeight] = useState(open ? undefined : guess);
  useLayoutEffect(() => {
    if (!element.current) return;
    const observer = new IntersectionObserver(
      (entries) => {
        const latest = entries.at(-1);
        setClosedHeight(latest?.isIntersecting ? undefined : latest?.boundingClientRect.height);
      },
      { root: element.current.closest(".scroller"), rootMargin: "300px" },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={element} style={{ height: closedHeight }}>
      {closedHeight === undefined && <Branch source={source} span={span} />}
    </div>
  );
}

const changes: Record<string, string> = { "+": "added", "-": "removed" };

function Lines({ source: { text, style, parts }, span }: SpanProps) {
  const lines = highlight(text, span.from, span.to, style, parts);
  // The next span starts the line that follows this one's last break.
  if (span.to < text.length && text[span.to - 1] === "\n") lines.pop();
  const firstStart = span.from && text.lastIndexOf("\n", span.from - 1) + 1;
  return (
    <>
      {lines.map((runs, i) => {
        const continued = i === 0 && firstStart < span.from;
        const sign = continued ? text[firstStart] : runs[0]?.text[0];
        const change = (style === "diff" && changes[sign ?? ""]) || "";
        return (
          <div key={span.line + i} class={`line ${change}`} data-gutter={continued ? "" : span.line + i}>
            {runs.map(drawRun)}
          </div>
        );
      })}
    </>
  );
}

function drawRun({ text, tone, marked }: Run) {
  const Tag = marked ? "mark" : "span";
  return <Tag class={tone}>{hasHidden(text) ? <Text lines>{text}</Text> : text}</Tag>;
}
