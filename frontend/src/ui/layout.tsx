import type { ComponentChildren } from "preact";
import { changed, type Fetched } from "../api/changes";
import { Text } from "../call/Text";
import { Button } from "./Button";
import { Icon, type IconName } from "./Icon";

interface Titled {
  title: string;
  children?: ComponentChildren;
}

export function Page({ title, lead, actions, children }: Titled & { lead?: string; actions?: ComponentChildren }) {
  return (
    <Scroller label={title}>
      <div class="page">
        <header>
          <div>
            <h1>{title}</h1>
            {lead && <p class="muted">{lead}</p>}
          </div>
          <div class="buttons">{actions}</div>
        </header>
        {children}
      </div>
    </Scroller>
  );
}

/** An area that scrolls, by keyboard too. */
export function Scroller({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit cannot scroll it by keyboard otherwise
    <section class="scroller" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

export function Section({ title, children }: Titled) {
  return (
    <section class="section">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** One line of a list: a name, a detail below it, and controls at its end. */
export function Item(props: { name: ComponentChildren; detail?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <li class="item">
      <div>
        <div class="name">{props.name}</div>
        {props.detail && <div class="detail">{props.detail}</div>}
      </div>
      {props.children}
    </li>
  );
}

export function Empty({ icon, title, children }: Titled & { icon: IconName }) {
  return (
    <div class="empty">
      <div class="emblem">
        <Icon name={icon} />
      </div>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export type Tone = "good" | "bad" | "warn" | "neutral";

export function Pill({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`pill ${tone}`}>{children}</span>;
}

export function Problem({ children }: { children?: string }) {
  if (!children) return null;
  return (
    <p class="problem" role="alert">
      <Text lines>{children}</Text>
    </p>
  );
}

export function Loading() {
  return (
    <p class="loading" role="status">
      Loading…
    </p>
  );
}

/** Draws what was fetched, or that it is on its way, or why it is not. */
export function Loaded<T>({ from, children }: { from: Fetched<T>; children: (data: T) => ComponentChildren }) {
  if (from.data) return <>{children(from.data)}</>;
  if (!from.error) return <Loading />;
  return (
    <Empty icon="warning" title="This could not be loaded">
      <Problem>{from.error}</Problem>
      <Button onClick={() => changed()}>Try again</Button>
    </Empty>
  );
}
