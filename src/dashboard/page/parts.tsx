// The small pieces that every view is made of.
import { h, type ComponentChildren, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { formatCost } from '../../platform/text.js';
import type { Weight } from '../../reporting/report/schema.js';
import type { Cost } from '../../run/state/cost.js';
import type { Status } from '../../run/state/status.js';
import type { Markdown, RunRow } from '../api.js';
import { useNow, type Live } from './live.js';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'quiet';
interface Parent {
  children?: ComponentChildren;
}

const ICONS = {
  good: 'M3.5 8.5l3 3 6-7',
  bad: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  warn: 'M8 3.5v5.5M8 12.4v.1',
  busy: 'M8 3a5 5 0 1 1-5 5',
  quiet: 'M4.5 8h7',
  pause: 'M5.5 4v8M10.5 4v8',
  merged: 'M5 3v10M5 4.5c0 3 2.5 4.5 7 4.5',
  copy: 'M6 6h7.5v7.5H6zM3 10V3h7',
  out: 'M5 11l6-6M6 5h5v5',
  fold: 'M6 4l4 4-4 4',
};

export const Icon = ({ name }: { name: keyof typeof ICONS }): VNode => (
  <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
);

/** A status is shown with a symbol and a word, so that nothing depends on colour alone. */
export const Badge = ({ tone, icon, children }: Parent & { tone: Tone; icon?: keyof typeof ICONS }): VNode => (
  <span class={`badge ${tone}`}>
    <Icon name={icon ?? tone} />
    {children}
  </span>
);

export const TONES: Record<Status, Tone> = {
  queued: 'quiet',
  running: 'busy',
  paused: 'warn',
  waiting: 'warn',
  escalated: 'bad',
  completed: 'good',
  cancelled: 'quiet',
};

const OUTCOMES: Record<NonNullable<RunRow['outcome']>, Tone> = {
  merged: 'quiet',
  reverted: 'warn',
  stale: 'warn',
  conflicts: 'warn',
  'branch gone': 'warn',
  failed: 'bad',
};

export const WEIGHT_TONES: Record<Weight, Tone> = { grave: 'bad', check: 'warn', note: 'quiet' };

export const toneOf = ({ outcome, concern, status }: RunRow): Tone =>
  outcome ? OUTCOMES[outcome] : concern ? WEIGHT_TONES[concern.weight] : TONES[status];

export function StatusBadge({ run }: { run: RunRow }): VNode {
  const { status, stalled, outcome, concern } = run;
  if (outcome)
    return (
      <Badge tone={toneOf(run)} icon={outcome === 'merged' ? 'merged' : undefined}>
        {outcome}
      </Badge>
    );
  if (concern)
    return (
      <Badge tone={toneOf(run)} icon="warn">
        {concern.weight === 'grave' ? 'grave point' : `${concern.count} to check`}
      </Badge>
    );
  if (stalled && status === 'running') return <Badge tone="warn">not moving</Badge>;
  const icon = status === 'paused' ? 'pause' : status === 'escalated' ? 'warn' : undefined;
  return (
    <Badge tone={TONES[status]} icon={icon}>
      {status}
    </Badge>
  );
}

/** Splitting on this gives the text before a span, the span's backticks, and its content. */
const CODE_SPAN = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/;

/** The engine's messages put commands in backticks. The rest is text, like all that the page shows. */
export const Words = ({ text }: { text: string }): VNode => (
  <>{text.split(CODE_SPAN).map((part, at) => [part, null, <code>{part}</code>][at % 3])}</>
);

const elementsOf = (nodes: Markdown): ComponentChildren[] =>
  nodes.map((node) =>
    typeof node === 'string'
      ? node
      : h(node.tag, { start: node.start, tabIndex: node.tag === 'pre' ? 0 : undefined }, ...elementsOf(node.children)),
  );

export const Rendered = ({ markdown }: { markdown: Markdown }): VNode => (
  <div class="markdown">{elementsOf(markdown)}</div>
);

/** A command to copy. With `cd` it goes to its project first, so it acts on that one wherever it is pasted. */
export function Command({ text: own, cd }: { text: string; cd?: string }): VNode {
  const text = cd ? `${cd} && ${own}` : own;
  const [said, setSaid] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setSaid(''), 2000);
    return () => clearTimeout(timer);
  }, [said]);
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setSaid('Copied'),
      () => setSaid('The browser refused to copy it'),
    );
  return (
    <span class="command">
      <code>{text}</code>
      <button type="button" aria-label={`Copy ${text}`} title={said || 'Copy'} onClick={copy}>
        <Icon name={said ? (said === 'Copied' ? 'good' : 'bad') : 'copy'} />
      </button>
      <span class="unseen" role="status">
        {said}
      </span>
    </span>
  );
}

export const OutwardLink = ({ url, children }: Parent & { url: string }): VNode => (
  <a class="outward" href={url} target="_blank" rel="noreferrer noopener">
    {children}
    <Icon name="out" />
  </a>
);

export const Notice = ({ tone, title, children }: Parent & { tone: Tone; title: ComponentChildren }): VNode => (
  <div class={`notice ${tone}`} role="status">
    <strong>{title}</strong>
    {children}
  </div>
);

export const Moved = ({ text }: { text: string }): VNode => (
  <Notice tone="warn" title="The project’s folder has been moved or deleted">
    <p>
      <Words text={text} />
    </p>
  </Notice>
);

export const Fold = ({ title, children }: Parent & { title: ComponentChildren }): VNode => (
  <details class="card fold">
    <summary>
      <Icon name="fold" />
      {title}
    </summary>
    <div class="stack">{children}</div>
  </details>
);

export const Empty = ({
  title,
  command,
  cd,
  children,
}: Parent & { title: string; command?: string; cd?: string }): VNode => (
  <div class="card empty">
    <h2>{title}</h2>
    <p>{children}</p>
    {command && <Command text={command} cd={cd} />}
  </div>
);

export const Section = ({ title, count, children }: Parent & { title: string; count?: number }): VNode => (
  <section aria-label={title}>
    <h2>
      {title}
      {count !== undefined && <span class="count">{count}</span>}
    </h2>
    {children}
  </section>
);

export const Problems = ({ list }: { list: string[] }): VNode => (
  <>
    {list.map((problem) => (
      <Notice key={problem} tone="bad" title="A file cannot be read">
        <p>{problem}</p>
      </Notice>
    ))}
  </>
);

/** Shows what has loaded, or why nothing has. A server that is gone is reported once, by the frame. */
export function Loaded<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }): VNode {
  const { data, failure } = live;
  return (
    <>
      {failure && ![0, 401].includes(failure.status) && (
        <Notice tone="bad" title={failure.status === 404 ? 'Not found' : 'This cannot be read'}>
          <p>
            <Words text={failure.message} />
          </p>
        </Notice>
      )}
      {data ? children(data) : !failure && <p class="loading">Loading…</p>}
    </>
  );
}

export const Facts = ({ facts }: { facts: [label: string, value: ComponentChildren][] }): VNode => (
  <dl class="card facts">
    {facts
      .filter(([, value]) => value)
      .map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

export const costText = ({ usd, complete, estimated }: Cost): string =>
  `${complete || usd === null ? '' : estimated ? '≈ ' : '≥ '}${formatCost(usd)}`;

export function timeText(at: number): string {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ month: 'short', day: 'numeric' } as const);
  return new Date(at)
    .toLocaleString(undefined, { ...day, hour: 'numeric', minute: '2-digit' })
    .replace(/\s/g, '\u00a0');
}

export function Countdown({ to }: { to: number }): VNode {
  const seconds = Math.max(0, Math.ceil((to - useNow()) / 1000));
  const two = (part: number): string => String(Math.floor(part) % 60).padStart(2, '0');
  const hours = Math.floor(seconds / 3600);
  return (
    <time role="timer" dateTime={new Date(to).toISOString()} title={timeText(to)}>
      {hours >= 48 ? `${Math.floor(hours / 24)} d ${hours % 24} h` : `${hours}:${two(seconds / 60)}:${two(seconds)}`}
    </time>
  );
}
