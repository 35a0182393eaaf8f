import type { VNode } from 'preact';
import type { SprintView } from '../api.js';

const percent = (share: number): string => `${share * 100}%`;

/** A group of bars for each attempt, one for each dimension: lines would hide each other, since scores often agree. */
export function ScoreChart({
  attempts,
  pass,
}: {
  attempts: SprintView['attempts'];
  pass: number | null;
}): VNode | null {
  const names = [...new Set(attempts.flatMap(({ result }) => Object.keys(result?.scores ?? {})))];
  if (names.length === 0) return null;
  const inWords = attempts.map(({ number, result }) => {
    const scores = Object.entries(result?.scores ?? {}).map((pair) => pair.join(' '));
    return `Attempt ${number}: ${scores.join(', ') || 'not scored'}.`;
  });
  return (
    <figure class="chart" role="img" aria-label={`Scores over attempts. ${inWords.join(' ')}`}>
      <div class="plot">
        <span class="rule" style={{ bottom: '100%' }} data-label="10" />
        <span class="rule" style={{ bottom: '50%' }} data-label="5" />
        {pass !== null && <span class="rule pass" style={{ bottom: percent(pass / 10) }} data-label={`pass ${pass}`} />}
        {attempts.map(({ number, result }) => (
          <div key={number} class="group" data-label={`attempt ${number}`}>
            {result?.scores ? (
              names.map((name, at) => {
                const score = result.scores?.[name] ?? 0;
                return (
                  <i class={`series-${at % 8}`} style={{ height: percent(score / 10) }} title={`${name} ${score}`} />
                );
              })
            ) : (
              <span class="meta">not scored</span>
            )}
          </div>
        ))}
      </div>
      <figcaption>
        {names.map((name, at) => (
          <span>
            <i class={`series-${at % 8}`} />
            {name.replaceAll('_', ' ')}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

export interface Column {
  label: string;
  value: number | null;
  /** It stopped short of completing, and is drawn faint. */
  isPartial: boolean;
}

interface ColumnsProps {
  title: string;
  points: Column[];
  format: (value: number) => string;
}

/** One column for each run, oldest first. */
export function Columns({ title, points, format }: ColumnsProps): VNode {
  const most = Math.max(...points.map(({ value }) => value ?? 0));
  const unknown = points.filter(({ value }) => value === null).length;
  const inWords = points.map(({ label, value }) => `${label}: ${value === null ? 'unknown' : format(value)}`);
  return (
    <figure class="card entry chart">
      <h3>
        {title}
        {unknown > 0 && <span class="meta"> · unknown for {unknown}</span>}
      </h3>
      <div class="plot" role="img" aria-label={`${title}. ${inWords.join('. ')}`}>
        {unknown < points.length && <span class="rule" style={{ bottom: '100%' }} data-label={format(most || 1)} />}
        <div class="group columns">
          {points.map(({ value, isPartial }, at) =>
            value === null ? (
              <i class="unknown" title={inWords[at]} />
            ) : (
              <i
                class={isPartial ? 'partial' : 'series-0'}
                style={{ height: percent(value / (most || 1)) }}
                title={inWords[at]}
              />
            ),
          )}
        </div>
      </div>
      <p class="between meta axis">
        <span>{points[0]?.label}</span>
        <span>{points.length > 1 && points.at(-1)?.label}</span>
      </p>
    </figure>
  );
}

export const Meter = ({ share }: { share: number }): VNode => (
  <span class="meter busy">
    <i style={{ width: percent(share || 0) }} />
  </span>
);
