// A long text is drawn as a tree of spans, of which only those near the screen are opened.

export interface Span {
  from: number;
  to: number;
  /** The number of the line that from is in. */
  line: number;
  breaks: number;
}

const leafLength = 2500;
const leafBreaks = 40;
const mostChildren = 16;

export function spanOf(text: string, from = 0, to = text.length, line = 1): Span {
  const piece = text.slice(from, to);
  let breaks = 0;
  for (let at = piece.indexOf("\n"); at >= 0; at = piece.indexOf("\n", at + 1)) breaks++;
  return { from, to, line, breaks };
}

/** Divides a span, after line breaks where it can. One that is small enough to draw has no children. */
export function childrenOf(text: string, span: Span): Span[] {
  const length = span.to - span.from;
  const count = Math.min(mostChildren, Math.ceil(Math.max(length / leafLength, span.breaks / leafBreaks)));
  if (count < 2) return [];
  const step = Math.ceil(length / count);
  const children: Span[] = [];
  for (let { from, line } = span; from < span.to; ) {
    let to = from + step;
    to += text.slice(to, to + Math.min(step >> 1, 1000)).indexOf("\n") + 1;
    if (/[\udc00-\udfff]/.test(text.charAt(to))) to++;
    const child = spanOf(text, from, Math.min(to, span.to), line);
    children.push(child);
    from = child.to;
    line += child.breaks;
  }
  return children;
}
