import { warnOfUnreadable } from '../../reporting/history/warn-unreadable.js';
import { UserError } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { columns } from '../../platform/terminal/table.js';
import { formatCost, formatDuration, oneLine, plural } from '../../platform/text.js';
import { readHistory } from '../../reporting/history/read.js';
import type { Sample } from '../../reporting/history/sample.js';
import { statsOf, type Spent, type Stats } from '../../reporting/history/stats.js';
import { usualOf } from '../../reporting/history/usual.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { costIn, describeCost } from '../../run/state/cost.js';
import { describeForecast } from '../../run/view/estimates.js';

const DAY_MS = 86_400_000;

const time = (seconds: number | null): string => (seconds === null ? '-' : formatDuration(seconds * 1000));
const cost = (spent: Spent): string => describeCost(costIn(spent));

function printTable(head: string[], rows: (string | number)[][]): void {
  if (rows.length === 0) return;
  const cells = rows.map((row) => row.map((cell) => oneLine(String(cell), 40)));
  const [first = '', ...others] = columns([head, ...cells], [...head.keys()].slice(1));
  print(`\n${first}`, 'bold');
  print(others.join('\n'));
}

function summaryOf(stats: Stats): string[][] {
  const { completed, first_attempt, escalated, cancelled, under_way, median_seconds, median_cost_usd } = stats.stories;
  const ended = completed + escalated + cancelled;
  const rate = (count: number): string =>
    ended > 0 ? `${Math.round((100 * count) / ended)}% (${count} of ${ended})` : '-';
  return [
    ['Stories', `${completed} completed, ${escalated} escalated, ${cancelled} cancelled, ${under_way} under way`],
    ['Pass rate', rate(completed)],
    ['At the first attempt', rate(first_attempt)],
    ['Median story', completed > 0 ? `${time(median_seconds)}, cost ${formatCost(median_cost_usd)}` : '-'],
    ['In all', `${plural(stats.runs, 'run')}, ${time(stats.seconds)} of active time, cost ${cost(stats)}`],
  ];
}

function printStats(stats: Stats, samples: Sample[]): void {
  print(columns(summaryOf(stats)).join('\n'));
  printTable(
    ['RETRIES BY CATEGORY', 'RETRIES', 'STORIES'],
    stats.retries.map(({ category, retries, stories }) => [category, retries, stories]),
  );
  printTable(
    ['ESCALATED BY CAUSE', 'STORIES'],
    stats.escalations.map(({ code, stories }) => [code, stories]),
  );
  printTable(
    ['STAGE', 'RUNS', 'TURNS', 'MEDIAN TIME', 'MEDIAN COST', 'TOTAL TIME', 'TOTAL COST'],
    stats.stages.map((one) => [
      ...[one.stage, one.runs, one.turns, time(one.median_seconds), formatCost(one.median_cost_usd)],
      ...[time(one.seconds), cost(one)],
    ]),
  );
  const forecasts = [...new Set(samples.map(({ pipeline }) => pipeline))]
    .map((pipeline) => usualOf(samples, pipeline))
    .filter(({ forecast }) => forecast)
    .map((usual) => `The ${oneLine(usual.pipeline, 40)} pipeline: ${describeForecast(usual)}`);
  if (forecasts.length > 0) print(`\n${forecasts.join('\n')}`);
}

function sinceOf(days: string | undefined): number {
  if (days === undefined) return 0;
  if (Number(days) > 0) return Date.now() - Number(days) * DAY_MS;
  throw new UserError(`--days takes a number above 0, not "${days}".`, {
    next: 'For example: storyrun stats --days 30',
  });
}

export default async function stats({ days, json }: { days?: string; json?: boolean }): Promise<void> {
  const since = sinceOf(days);
  const { runs, unreadable } = await readHistory(await findProjectFolders());
  const samples = runs.map(({ sample }) => sample).filter(({ endedAt }) => endedAt >= since);
  warnOfUnreadable(unreadable);
  if (json) printJson(statsOf(samples));
  else if (samples.length > 0) printStats(statsOf(samples), samples);
  else if (runs.length > 0) say(`This project has no runs in the last ${plural(Number(days), 'day')}.`);
  else say('This project has no runs yet. `storyrun run STORY` starts one.');
}
