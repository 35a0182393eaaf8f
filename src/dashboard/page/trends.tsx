import type { VNode } from 'preact';
import { formatCost, plural, roughly } from '../../platform/text.js';
import type { Stats } from '../../reporting/history/stats.js';
import type { Project } from '../api.js';
import { MOST_TREND_RUNS } from '../limits.js';
import { Columns, Meter, type Column } from './charts.js';
import { useLive } from './live.js';
import { Empty, Facts, Loaded, Section, costText } from './parts.js';

const time = (seconds: number): string => roughly(seconds * 1000);
const rate = (share: number | null): string | false => share !== null && `${Math.round(share * 100)}%`;

const Stages = ({ stages }: Stats): VNode => (
  <table class="card shares">
    <thead>
      <tr>
        <th scope="col">Stage</th>
        <td class="bar" />
        <th scope="col">Time</th>
        <th scope="col">Turns</th>
        <th scope="col">Cost</th>
      </tr>
    </thead>
    <tbody>
      {stages.map(({ stage, seconds, turns, cost_usd, cost_complete, cost_estimated }) => (
        <tr key={stage}>
          <th scope="row">{stage}</th>
          <td class="bar">
            <Meter share={seconds / Math.max(...stages.map((other) => other.seconds))} />
          </td>
          <td>{time(seconds)}</td>
          <td>{turns}</td>
          <td>{costText({ usd: cost_usd, complete: cost_complete, estimated: cost_estimated })}</td>
        </tr>
      ))}
    </tbody>
  </table>
);

const Retries = ({ retries }: Stats): VNode =>
  retries.length === 0 ? (
    <p class="card entry muted">No story has needed a retry.</p>
  ) : (
    <ul class="card">
      {retries.map(({ category, retries: count, stories }) => (
        <li key={category} class="entry">
          <p class="between">
            {category}
            <span class="muted">
              {count} in {plural(stories, 'story', 'stories')}
            </span>
          </p>
          <Meter share={count / Math.max(...retries.map((other) => other.retries))} />
        </li>
      ))}
    </ul>
  );

function Trends(stats: Stats): VNode {
  const { stories, cost_usd, cost_complete, cost_estimated } = stats;
  const points = stats.points.slice(-MOST_TREND_RUNS);
  const series = (key: 'seconds' | 'cost_usd' | 'retries'): Column[] =>
    points.map((point) => ({ label: point.id, value: point[key], isPartial: point.status !== 'completed' }));
  return (
    <>
      <Facts
        facts={[
          ['Stories completed', `${stories.completed}`],
          ['Pass rate', rate(stats.pass_rate)],
          ['At the first attempt', rate(stats.first_attempt_rate)],
          ['Median time', stories.median_seconds !== null && time(stories.median_seconds)],
          ['Median cost', stories.median_cost_usd !== null && formatCost(stories.median_cost_usd)],
          ['Spent in all', costText({ usd: cost_usd, complete: cost_complete, estimated: cost_estimated })],
        ]}
      />
      {points.length === 0 ? (
        <Empty title="No story has ended yet">Each one that does adds its time, cost and retries here.</Empty>
      ) : (
        <Section title="Story by story" count={points.length}>
          <div class="board">
            <Columns title="Active time" points={series('seconds')} format={time} />
            <Columns title="Cost" points={series('cost_usd')} format={formatCost} />
            <Columns title="Retries" points={series('retries')} format={String} />
          </div>
          {points.some(({ status }) => status !== 'completed') && (
            <p class="meta legend">Grey stories stopped for a person or were cancelled.</p>
          )}
        </Section>
      )}
      {stats.stages.length > 0 && (
        <div class="thirds">
          <Section title="By stage">
            <Stages {...stats} />
          </Section>
          <Section title="Retries by category">
            <Retries {...stats} />
          </Section>
        </div>
      )}
    </>
  );
}

export const TrendsView = ({ project }: { project: Project }): VNode => (
  <Loaded live={useLive<Stats>(`projects/${project.key}/trends`, 10_000)}>{(stats) => <Trends {...stats} />}</Loaded>
);
