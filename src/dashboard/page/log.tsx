import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LogPage, RunDetail } from '../api.js';
import { MOST_LOG_ITEMS } from '../limits.js';
import { useLive } from './live.js';
import { Command, Empty, Loaded } from './parts.js';

const endOf = ({ from, items }: LogPage): number => from + items.length;

const isAtEnd = (pane: Element): boolean => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 8;

const IN_PARTS = {
  query: (held?: LogPage): Record<string, string> => (held ? { reading: held.reading, from: `${endOf(held)}` } : {}),
  join(held: LogPage | undefined, part: LogPage): LogPage {
    if (held?.reading !== part.reading || endOf(held) !== part.from) return part;
    const items = [...held.items, ...part.items].slice(-MOST_LOG_ITEMS);
    return { reading: part.reading, from: endOf(part) - items.length, items };
  },
};

function Item({ item }: { item: LogPage['items'][number] }): VNode {
  if ('time' in item)
    return (
      <li class={`event ${item.tone ?? ''} ${item.event === 'turn-started' ? 'opening' : ''}`}>
        <time dateTime={item.time}>{new Date(item.time).toLocaleTimeString(undefined, { hourCycle: 'h23' })}</time>
        <span>{item.message}</span>
      </li>
    );
  return (
    <li class={`activity is-${item.kind} ${item.kind === 'result' && item.failed ? 'bad' : ''}`}>
      <span>
        {item.together && `[${item.stage}] `}
        {item.kind === 'action' && <b>{item.tool} </b>}
        {item.kind === 'action' ? item.detail : item.text.trim()}
      </span>
    </li>
  );
}

function Log({ log, run }: { log: LogPage; run: RunDetail }): VNode {
  const [stage, setStage] = useState('');
  const [withAgents, setWithAgents] = useState(true);
  const [follows, setFollows] = useState(true);
  const pane = useRef<HTMLDivElement>(null);
  const toEnd = (): void => pane.current?.scrollTo(0, pane.current.scrollHeight);
  // This is read before new entries are drawn, since the reader may have scrolled up before the scroll event fires.
  const wasAtEnd = !pane.current || isAtEnd(pane.current);
  useLayoutEffect(() => {
    if (follows) toEnd();
  }, [follows, stage, withAgents]);
  useLayoutEffect(() => {
    if (!wasAtEnd) setFollows(false);
    else if (follows) toEnd();
  }, [log]);

  if (log.items.length === 0) return <Empty title="Nothing is logged yet">Events show here as they happen.</Empty>;
  const stages = [...new Set(log.items.flatMap((item) => item.stage ?? []))];
  return (
    <div class="card">
      <div class="toolbar">
        <label>
          Stage
          <select value={stage} onChange={({ currentTarget }) => setStage(currentTarget.value)}>
            <option value="">all</option>
            {stages.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <label>
          <input type="checkbox" checked={withAgents} onChange={() => setWithAgents(!withAgents)} />
          Agents’ activity
        </label>
        <label>
          <input type="checkbox" checked={follows} onChange={() => setFollows(!follows)} />
          Follow
        </label>
      </div>
      <div
        ref={pane}
        class="log"
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        onScroll={({ currentTarget }) => setFollows(isAtEnd(currentTarget))}
      >
        {log.from > 0 && (
          <p class="meta foot">
            {log.from} earlier entries are left out. This has them all:{' '}
            <Command text={`storyrun logs ${run.id}`} cd={run.cd} />
          </p>
        )}
        <ol>
          {log.items.map(
            (item, at) =>
              (!stage || item.stage === stage) &&
              (withAgents || 'time' in item) && <Item key={log.from + at} item={item} />,
          )}
        </ol>
      </div>
    </div>
  );
}

export function LogTab({ run }: { run: RunDetail }): VNode {
  return <Loaded live={useLive(`runs/${run.key}/log`, 1000, IN_PARTS)}>{(log) => <Log log={log} run={run} />}</Loaded>;
}
