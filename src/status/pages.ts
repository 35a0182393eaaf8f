// The lines that `status` shows a person, which are printed once or kept live.
import { clipToWidth, fitted, widthOf } from '../platform/terminal/layout.js';
import type { Style } from '../platform/terminal/output.js';
import { columns } from '../platform/terminal/table.js';
import { formatDuration, oneLine, plural, roughly, shellQuote } from '../platform/text.js';
import { shortNames } from '../project/short-names.js';
import { remarkOnBranch } from '../run/branch/branch-status.js';
import type { PullReceipt } from '../run/branch/pull-receipt.js';
import { isLimit } from '../run/limits/batch.js';
import { costIn, describeCost } from '../run/state/cost.js';
import { describeIfMoved } from '../run/folder/project-key.js';
import type { Status } from '../run/state/status.js';
import { describeMerged, describeRunWith, describeTime, type Fact } from '../run/view/describe.js';
import type { ShownRun } from './list.js';

export type Page = [text: string, style?: Style][];

export interface ListOptions {
  /** The runs are of several projects. */
  all: boolean;
  /** How many of those that have ended are listed. */
  mostEnded: number;
}

const GAP: Page[number] = [''];
const STYLES: Partial<Record<Status, Style>> = {
  running: 'cyan',
  escalated: 'red',
  paused: 'yellow',
  waiting: 'yellow',
  cancelled: 'dim',
};

export const joined = (...parts: Page[]): Page =>
  parts.filter((part) => part.length > 0).flatMap((part, at) => (at > 0 ? [GAP, ...part] : part));

function describeFollow({ follow }: Pick<PullReceipt, 'follow'>): string {
  if (!follow || follow.status === 'stopped') return '';
  return ` (${follow.status === 'following' ? 'followed' : follow.status}, ${plural(follow.rounds, 'round')})`;
}

export function pageOfRun({ state, recordOnly, live, trouble, json }: ShownRun): Page {
  const more: Fact[] = [
    ['Doing', live?.action && oneLine(live.action, 100)],
    ...(live?.warnings ?? []).map((warning): Fact => ['Warning', warning]),
    ['Turn', live?.activeMs !== undefined && `${formatDuration(live.activeMs)} so far`],
    ['PR', json.pull_request?.url && `${json.pull_request.url}${describeFollow(json.pull_request)}`],
    ['Temporal', json.ui_url],
  ];
  const text = json.merged
    ? describeMerged(state, more)
    : describeRunWith(state, more, live?.activeMs, trouble?.code === 'engine_down');
  const elsewhere = `This is only its record: the engine here does not have the run. \`storyrun run ${state.id}\` carries it on.`;
  return joined(
    trouble ? [[trouble.message, 'red']] : [],
    [[text]],
    remarkOnBranch(state, json) ? [[remarkOnBranch(state, json), 'yellow']] : [],
    recordOnly && !state.completed ? [[elsewhere, 'yellow']] : [],
  );
}

const hasEnded = ({ json }: ShownRun): boolean => json.status === 'completed' || json.status === 'cancelled';
const isEngineDown = ({ trouble }: ShownRun): boolean => trouble?.code === 'engine_down';

/** The projects' names by their folders, when the runs are of several. */
type Projects = Map<string, string> | undefined;

const nameOf = ({ state }: ShownRun, projects: Projects): string =>
  projects ? `${projects.get(state.where.root)}/${state.id}` : state.id;

/** The command has to work as it is pasted, from wherever `status` was run. */
function commandFor({ state, recordOnly, json }: ShownRun, projects: Projects): string {
  const command = recordOnly ? `storyrun run ${state.id}` : json.next_command;
  return projects ? `cd ${shellQuote(state.where.root)} && ${command}` : command;
}

function needing(runs: ShownRun[], projects: Projects): Page {
  // An engine that is down is named once, above the list.
  const waiting = runs.filter((run) => run.json.needs_person && !isEngineDown(run));
  if (waiting.length === 0) return [];
  return [
    [`${plural(waiting.length, 'run needs', 'runs need')} you`, 'bold'],
    ...waiting.flatMap((run): Page => {
      const why = oneLine(run.json.reason?.message ?? '', 300);
      const caution = isLimit(run.json.reason?.code) ? " Resuming drops the batch's limits." : '';
      return [
        [fitted(`  ${nameOf(run, projects)}: ${why}${caution}`), STYLES[run.json.status]],
        [`    ${commandFor(run, projects)}`, 'cyan'],
      ];
    }),
    ['  `storyrun status ID` says what to fix or read first.', 'dim'],
  ];
}

function table(runs: ShownRun[], projects: Projects): Page {
  const hasEstimates = runs.some(({ json }) => json.seconds_left !== null);
  const rows = runs.map(({ state, json }) => [
    ...(projects ? [projects.get(state.where.root) ?? ''] : []),
    json.id,
    json.merged ? 'merged' : json.since_delivery === 'reverted' ? 'reverted' : json.stale ? 'stale' : json.status,
    json.stage ?? '-',
    String(json.attempt),
    describeCost(costIn(json)),
    ...(hasEstimates ? [json.seconds_left === null ? '-' : `~${roughly(json.seconds_left * 1000)}`] : []),
    oneLine(state.title, 60),
  ]);
  const names = ['ID', 'STATUS', 'STAGE', 'ATTEMPT', 'COST', ...(hasEstimates ? ['LEFT'] : []), 'TITLE'];
  const width = widthOf(process.stdout);
  const [head = '', ...lines] = columns([projects ? ['PROJECT', ...names] : names, ...rows]);
  return [
    [head, 'bold'],
    ...runs.map(({ json }, at): Page[number] => [
      clipToWidth(lines[at] ?? '', width),
      json.stale ? 'yellow' : json.merged ? 'dim' : STYLES[json.status],
    ]),
  ];
}

/** Says what the table has no room for, about a run that needs nobody. */
function remarkOn(run: ShownRun, projects: Projects): string {
  const { state, recordOnly, json } = run;
  if ((json.needs_person && !isEngineDown(run)) || hasEnded(run)) return remarkOnBranch(state, json);
  if (recordOnly) return `Only its record is here. \`${commandFor(run, projects)}\` carries it on.`;
  if (!json.reason || json.reason.code === 'engine_down') return json.warnings?.join(' ') ?? '';
  const why = oneLine((isEngineDown(run) && state.hold?.message) || json.reason.message, 300);
  return `${why}${state.hold?.until ? ` ${isEngineDown(run) ? 'Due' : 'Goes on'} ${describeTime(state.hold.until)}.` : ''}`;
}

function movedProjects(runs: ShownRun[]): Page {
  const projects = new Map(runs.map(({ state: { where } }) => [where.root, where]));
  return [...projects.values()].flatMap((where): Page => {
    const moved = describeIfMoved(where);
    return moved ? [[moved, 'yellow']] : [];
  });
}

export function pageOfList(runs: ShownRun[], { all, mostEnded }: ListOptions): Page {
  if (runs.length === 0)
    return [[`${all ? 'No project has runs' : 'This project has no runs'} yet. \`storyrun run STORY\` starts one.`]];
  const projects = all ? shortNames(runs.map(({ state }) => state.where.root)) : undefined;
  const unlisted = Math.max(runs.filter(hasEnded).length - mostEnded, 0);
  const down = runs.find(isEngineDown)?.trouble?.message;
  const rest = `and ${unlisted} more that have ended. \`storyrun status${all ? ' --all' : ''} | less\` lists them all.`;
  return joined(
    down ? [[down, 'red']] : [],
    all ? movedProjects(runs) : [],
    needing(runs, projects),
    [
      ...table(runs.slice(0, runs.length - unlisted), projects),
      ...(unlisted > 0 ? ([[`… ${rest}`, 'dim']] as Page) : []),
    ],
    runs.flatMap((run): Page =>
      remarkOn(run, projects) ? [[fitted(`${nameOf(run, projects)}: ${remarkOn(run, projects)}`)]] : [],
    ),
  );
}
