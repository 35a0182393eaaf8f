import type { VNode } from 'preact';
import { formatCost, formatDuration } from '../../platform/text.js';
import { scaleOf, type Span } from '../../run/view/timeline.js';
import type { RunDetail } from '../api.js';
import { useNow } from './live.js';
import { Empty, timeText } from './parts.js';

function toneOf({ kind, tone, end }: Span): string {
  if (tone === 'bad' || tone === 'warn') return tone;
  return end === null ? 'busy open' : kind === 'turn' ? 'busy' : 'quiet';
}

export function TimelineTab({ run }: { run: RunDetail }): VNode {
  const now = useNow();
  const spans = run.timeline.flatMap((chapter) => chapter.spans);
  if (spans.length === 0)
    return <Empty title="No steps to show">Each step shows here once it is in the run’s record.</Empty>;
  const place = scaleOf(spans, now);
  return (
    <div class="card timeline">
      {run.timeline.map(({ title, reason, spans: own }) => (
        <section key={own[0]?.key} aria-label={title}>
          <header>
            <h3>{title}</h3>
            {reason && <p class="meta">{reason}</p>}
          </header>
          <ol>
            {own.map((span) => {
              const { key, kind, label, start, end, costUsd } = span;
              const note = end === null && kind !== 'hold' ? run.doing : span.note;
              const [from, to] = [place(start), place(end ?? now)];
              return (
                <li key={key} class={`span ${kind}`}>
                  <span class="label">{label}</span>
                  <span class="note" title={note ?? undefined}>
                    {note}
                  </span>
                  <span class="track" title={`From ${timeText(start)}`}>
                    <i class={toneOf(span)} style={{ left: `${from * 100}%`, width: `${(to - from) * 100}%` }} />
                  </span>
                  <span class="number">{formatDuration(Math.max(0, (end ?? now) - start))}</span>
                  <span class="number">{costUsd === undefined ? '' : formatCost(costUsd)}</span>
                </li>
              );
            })}
          </ol>
        </section>
      ))}
      {spans.some(({ kind }) => kind === 'hold') && (
        <p class="meta foot">Long waits are drawn shorter than they were.</p>
      )}
    </div>
  );
}
