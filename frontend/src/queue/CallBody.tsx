import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { useKeys } from "../ui/keys";
import { Scroller } from "../ui/layout";

/** The scrolling part of a card. It says so whenever some of the call is below the edge. */
export function CallBody({ children }: { children: ComponentChildren }) {
  const end = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState(false);
  const scroller = () => end.current?.closest(".scroller");
  const turn = (pages: number) => scroller()?.scrollBy(0, pages * 0.85 * (scroller()?.clientHeight ?? 0));
  useKeys({ PageDown: () => turn(1), PageUp: () => turn(-1) });
  useLayoutEffect(() => {
    if (!end.current) return;
    const observer = new IntersectionObserver((entries) => setMore(!entries.at(-1)?.isIntersecting), {
      root: scroller(),
      rootMargin: "8px",
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div class="call-body">
      <Scroller label="The call">
        <div class="stack">{children}</div>
        <div ref={end} class="end" />
      </Scroller>
      {more && (
        <button type="button" class="more" onClick={() => turn(1)}>
          <Icon name="down" />
          More below
        </button>
      )}
    </div>
  );
}
