import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CURE_LEAD, completedWith } from '../../gates/proof.js';
import { formatDuration, oneLine, plural, roughly } from '../../platform/text.js';
import { sprintOf, type BuildState } from '../state/build.js';
import { costOf, describeCost } from '../state/cost.js';
import type { Hold } from '../state/hold.js';
import type { RunState } from '../state/state.js';
import { holdOf, stageOf } from '../state/status.js';
import { ENGINE_DOWN_ADVICE, adviceFor } from './advice.js';
import { buildVerdictOf } from './build-verdict.js';
import { timeLeft } from './estimates.js';
import { describeStep } from './step-names.js';

export const indent = (text: string, by = '  '): string => text.replace(/^(?=.)/gm, by);

export type Fact = [label: string, value: string | null | undefined | false];

/** Labelled facts in two columns. Those with no value are left out. */
export const facts = (...rows: Fact[]): string =>
  rows.flatMap(([label, value]) => (value ? [`  ${label.padEnd(9)} ${value}`] : [])).join('\n');

export function describeTime(at: number, now: number = Date.now()): string {
  const time = new Date(at).toISOString().replace(/\.\d+/, '');
  return at > now ? `${time} (in ${formatDuration(at - now)})` : time;
}

function spent({ turns, activeMs }: RunState): string {
  return `${describeCost(costOf(turns))}, for ${plural(turns.length, 'turn')} and ${formatDuration(activeMs)} of work`;
}

const branchOf = ({ branch, published }: RunState): string | null =>
  published && `${branch} at ${published.slice(0, 8)}`;

const whereTheWorkIs = (state: RunState, more: Fact[]): string =>
  facts(
    ['Branch', branchOf(state)],
    ['Worktree', existsSync(state.where.worktree) && state.where.worktree],
    ['Record', state.where.record],
    ['Cost', spent(state)],
    ...more,
  );

function tasksDone(state: RunState, more: Fact[]): string[] {
  const findings = state.ledger.map(
    ({ id, finding, brief }) =>
      `${id} ${oneLine(finding.title)} (${brief ? `in the backlog as ${brief}` : 'not added to the backlog'})`,
  );
  const missed = state.missed.map(({ title, why }) => `No inspection of ${title} took place: ${oneLine(why)}`);
  return [
    `${state.id} is completed: ${oneLine(state.title)}`,
    indent([...missed, ...findings].join('\n')),
    facts(['Cost', spent(state)], ['Report', join(state.where.record, 'report.md')], ...more),
    `\`storyrun report ${state.id}\` shows it in full.`,
  ];
}

function completed(state: RunState, more: Fact[]): string[] {
  if (state.kind === 'task') return tasksDone(state, more);
  const unproven = state.proof?.gates.filter(({ status }) => status === 'unproven') ?? [];
  return [
    `${state.id} is ${completedWith(state.proof)}: ${oneLine(state.title)}`,
    facts(
      ['Branch', branchOf(state)],
      ['Cost', spent(state)],
      ['Report', join(state.where.record, 'report.md')],
      ['Unproven', unproven.map(({ gate }) => gate).join(', ')],
      ...more,
    ),
    `Review it with \`storyrun report ${state.id}\`, which gives the next step, and \`storyrun diff ${state.id}\`.`,
  ];
}

export function describeMerged(state: RunState, more: Fact[]): string {
  const { id, title, baseRef, where } = state;
  return [
    `${id} is completed, and merged into ${baseRef}: ${oneLine(title)}`,
    facts(['Cost', spent(state)], ['Report', join(where.record, 'report.md')], ...more),
    ...(existsSync(where.worktree) && !state.build?.inPlace ? [`\`storyrun clean ${id}\` removes its worktree.`] : []),
  ].join('\n\n');
}

function storyToEdit({ storyFile, where }: RunState, { status }: Hold): string | false {
  const file = storyFile !== undefined && resolve(where.root, storyFile);
  return status === 'escalated' && file && existsSync(file) && file;
}

function held(state: RunState, hold: Hold, more: Fact[], isEngineDown: boolean): string[] {
  const stage = stageOf(state);
  return [
    `${state.id} is ${hold.status}${stage ? ` at ${stage}` : ''}: ${hold.message}`,
    indent(hold.details?.join('\n') ?? ''),
    // This is not indented, so that it can be pasted as it stands.
    hold.cure ? `${CURE_LEAD}\n\n${hold.cure.trimEnd()}` : '',
    [
      facts(
        [isEngineDown ? 'Due' : 'Goes on', hold.until ? describeTime(hold.until) : null],
        ['Story', storyToEdit(state, hold)],
      ),
      whereTheWorkIs(state, more),
    ]
      .filter(Boolean)
      .join('\n'),
    isEngineDown ? ENGINE_DOWN_ADVICE : adviceFor(state, hold),
  ];
}

function moving(state: RunState, more: Fact[]): string[] {
  const steps = state.steps.map((step) => describeStep(step, state.attempt)).join('; ');
  return [
    `${state.id} is ${steps ? `running: ${steps}` : 'queued'}`,
    state.hold ? `It is stopping: ${state.hold.message}` : '',
    whereTheWorkIs(state, more),
    `\`storyrun wait ${state.id}\` follows it; \`storyrun logs ${state.id} -f\` shows what the agents do.`,
  ];
}

function progressOf(build: BuildState, attempt: number): string {
  const sprint = sprintOf(build);
  const passed = `${build.sprints.filter(({ status }) => status === 'passed').length} of ${plural(build.sprints.length, 'sprint')} passed`;
  if (!sprint) return build.phase === 'end' ? passed : `phase ${build.phase}`;
  return `phase ${build.phase}, sprint ${sprint.number}, ${sprint.frozen ? 'attempt' : 'round'} ${attempt}; ${passed}`;
}

/** A build that has ended, well or badly, is shown with its table of sprints. */
function finalReportOf(state: RunState): string {
  const file = join(state.where.record, 'report.md');
  return state.build && buildVerdictOf(state) && existsSync(file) ? indent(readFileSync(file, 'utf8').trim()) : '';
}

/** Where a run stands and what to do next, for a person. */
export const describeRun = (state: RunState): string => describeRunWith(state, []);

export function describeRunWith(state: RunState, more: Fact[], inStepMs?: number, isEngineDown = false): string {
  const hold = holdOf(state);
  const left = timeLeft(state, inStepMs);
  if (left !== null) more = [['Left', `about ${roughly(left)} of work, if this attempt passes`], ...more];
  if (state.build) more = [['Build', progressOf(state.build, state.attempt)], ...more];
  const parts = state.completed
    ? completed(state, more)
    : hold
      ? held(state, hold, more, isEngineDown)
      : moving(state, more);
  return [finalReportOf(state), ...parts].filter(Boolean).join('\n\n');
}
