import { formatCost, formatInstant, listPaths, oneLine, plural, printable } from '../platform/text.js';
import { dependantsOf, inOrder } from '../project/stories/graph.js';
import { describeDrift, type Drift } from '../run/branch/stale.js';
import { isLimit, spentBy, type Batch, type LeftOut } from '../run/limits/batch.js';
import { costOf, describeCost } from '../run/state/cost.js';
import type { RunState } from '../run/state/state.js';
import { holdOf, stageOf, statusOf, type Status } from '../run/state/status.js';
import { adviceFor } from '../run/view/advice.js';
import { isStuck } from './queue-rules.js';

/** What the digest takes from a completed story's report. */
export interface Reported {
  changes: { path: string }[];
  attention: unknown[];
}

interface Row {
  id: string;
  title: string;
  status: Status;
  cost_usd: number | null;
}

interface Review extends Row, Drift {
  branch: string;
  commit: string | null;
  /** The unmerged stories whose work this branch contains. */
  after: string[];
  files_changed: number | null;
  /** How many points its report asks a reviewer to look at. */
  attention: number | null;
  unproven: string[];
  /** Stories earlier in the list that change the same files. */
  overlaps: { id: string; paths: string[] }[];
}

interface Open extends Row {
  stage: string | null;
  reason: { code: string; message: string } | null;
  next: string | null;
  /** The stories that wait for it. */
  holds_up: string[];
}

/** The value of `digest --json`. */
export interface Digest {
  format: 1;
  id: string;
  /** True if the batch's stories ran in the pool. */
  pool?: boolean;
  headline: string;
  started_at: string;
  until: string | null;
  max_cost_usd: number | null;
  cost_usd: number;
  cost_complete: boolean;
  cost_estimated: boolean;
  /** Sorted in the order in which to review and merge them. */
  review: Review[];
  merged: Row[];
  reverted: Row[];
  needs_person: Open[];
  /** Held by the batch's limit, or by a story that needs a person. */
  held: Open[];
  under_way: Open[];
  left_out: LeftOut[];
}

export function digestFor(
  batch: Batch,
  states: RunState[],
  reports: ReadonlyMap<string, Reported> = new Map(),
  mergedIds: ReadonlySet<string> = new Set(),
  drifts: ReadonlyMap<string, Drift> = new Map(),
): Digest {
  const byId = new Map(states.map((state) => [state.id, state]));
  const before = new Map(batch.runs.map(({ id, spentUsd }) => [id, spentUsd]));
  const unmerged = ({ dependencies = [] }: RunState): string[] => dependencies.flatMap((d) => (d.merged ? [] : d.id));
  const graph = new Map(states.map((state) => [state.id, [...unmerged(state), ...(state.queueing?.needs ?? [])]]));
  const ordered = inOrder(graph).flatMap((id) => byId.get(id) ?? []);

  const rowOf = (state: RunState): Row => {
    const { usd } = costOf(state.turns);
    const cost_usd = usd && Math.round(Math.max(usd - (before.get(state.id) ?? 0), 0) * 1e6) / 1e6;
    return { id: state.id, title: oneLine(state.title), status: statusOf(state), cost_usd };
  };
  const openOf = (state: RunState): Open => {
    const hold = holdOf(state);
    const isCause = isStuck(hold) && hold?.status !== 'queued' && !isLimit(hold?.code);
    return {
      ...rowOf(state),
      stage: stageOf(state),
      reason: hold && { code: hold.code, message: hold.message },
      next: hold && adviceFor(state, hold),
      holds_up: isCause ? dependantsOf(graph, state.id).filter((id) => byId.get(id)?.hold?.status === 'queued') : [],
    };
  };

  const review: Review[] = [];
  const merged: Row[] = [];
  const changedBy = new Map<string, string[]>();
  const builtOn = new Map<string, Set<string>>();
  const done = ordered.filter(({ completed }) => completed);
  const reverted = done.filter(({ id }) => drifts.get(id)?.since_delivery === 'reverted');
  const standing = done.filter((state) => !reverted.includes(state));
  for (const state of standing.toSorted((a, b) => Number(mergedIds.has(b.id)) - Number(mergedIds.has(a.id)))) {
    const report = reports.get(state.id);
    const below = new Set(graph.get(state.id)?.flatMap((id) => [id, ...(builtOn.get(id) ?? [])]));
    builtOn.set(state.id, below);
    const isSettled = (id: string): boolean => below.has(id) || (mergedIds.has(id) && Boolean(state.refreshes));
    const shared = new Map<string, string[]>();
    for (const { path } of report?.changes ?? []) {
      const others = changedBy.get(path) ?? [];
      for (const id of others) if (!isSettled(id)) shared.set(id, [...(shared.get(id) ?? []), path]);
      changedBy.set(path, [...others, state.id]);
    }
    if (mergedIds.has(state.id)) {
      merged.push(rowOf(state));
      continue;
    }
    review.push({
      ...rowOf(state),
      branch: state.branch,
      commit: state.published,
      after: unmerged(state).filter((id) => !mergedIds.has(id)),
      stale_dependencies: drifts.get(state.id)?.stale_dependencies ?? [],
      since_delivery: drifts.get(state.id)?.since_delivery ?? null,
      files_changed: report?.changes.length ?? null,
      attention: report?.attention.length ?? null,
      unproven: state.proof?.gates.filter(({ status }) => status === 'unproven').map(({ gate }) => gate) ?? [],
      overlaps: [...shared].map(([id, paths]) => ({ id, paths })),
    });
  }

  const [needs_person, held, under_way]: [Open[], Open[], Open[]] = [[], [], []];
  for (const state of ordered.filter(({ completed }) => !completed)) {
    const hold = holdOf(state);
    const isHeld = hold?.status === 'queued' || isLimit(hold?.code);
    (isStuck(hold) ? (isHeld ? held : needs_person) : under_way).push(openOf(state));
  }

  const usd = spentBy(batch, (id) => costOf(byId.get(id)?.turns ?? []).usd);
  const { complete, estimated = false } = costOf(states.flatMap(({ turns }) => turns));
  const left_out = batch.leftOut ?? [];
  const counts = [
    `${done.length} of ${plural(states.length, 'story', 'stories')} completed`,
    merged.length > 0 && `${merged.length} merged`,
    reverted.length > 0 && `${reverted.length} reverted`,
    needs_person.length > 0 && `${plural(needs_person.length, 'needs', 'need')} you`,
    held.length > 0 && `${held.length} held`,
    under_way.length > 0 && `${under_way.length} under way`,
    left_out.length > 0 && `${left_out.length} left out`,
  ];
  return {
    format: 1,
    id: batch.id,
    ...(batch.pool && { pool: true }),
    headline: `${counts.filter(Boolean).join(', ')}; cost ${describeCost({ usd, complete, estimated })}`,
    started_at: formatInstant(batch.startedAt),
    until: batch.until === undefined ? null : formatInstant(batch.until),
    max_cost_usd: batch.maxCostUsd ?? null,
    cost_usd: usd,
    cost_complete: complete,
    cost_estimated: estimated,
    review,
    merged,
    reverted: reverted.map(rowOf),
    needs_person,
    held,
    under_way,
    left_out,
  };
}

function describeReview(story: Review, at: number): string {
  const { id, title, branch, commit, after, files_changed, attention, unproven, overlaps, cost_usd } = story;
  const facts = [
    branch,
    after.length > 0 && `on top of ${listPaths(after)}`,
    files_changed !== null && plural(files_changed, 'file'),
    formatCost(cost_usd),
    attention && `${plural(attention, 'point')} for your attention`,
    unproven.length > 0 && `unproven: ${unproven.join(', ')}`,
  ];
  const shared = [...new Set(overlaps.flatMap(({ paths }) => paths))];
  return [
    `  ${at + 1}. ${id}: ${title}`,
    facts.filter(Boolean).join(' · '),
    ...describeDrift({ id, branch, delivered: commit }, story),
    ...(shared.length > 0
      ? [`May conflict with ${listPaths(overlaps.map(({ id }) => id))} in ${listPaths(shared)}`]
      : []),
  ].join('\n     ');
}

function describeOpen({ id, status, stage, reason, next, holds_up }: Open, withAdvice: boolean): string {
  return [
    `  ${id} is ${status}${stage ? ` at ${stage}` : ''}${reason ? `: ${oneLine(reason.message, 600)}` : ''}`,
    ...(holds_up.length > 0 ? [`It holds up ${listPaths(holds_up)}.`] : []),
    ...(withAdvice && next ? [next] : []),
  ].join('\n     ');
}

export const describeLeftOut = (stories: LeftOut[]): string =>
  ['Left out:', ...stories.map(({ id, message }) => `  ${id}: ${printable(message).replaceAll('\n', '\n     ')}`)].join(
    '\n',
  );

function named(title: string, rows: Row[]): string {
  const ids = rows.map(({ id }) => id);
  return ids.length > 0 ? `${title}: ${listPaths(ids, 20)}` : '';
}

export function renderDigest(digest: Digest): string {
  const { review, merged, reverted, needs_person, held, under_way, left_out, until, max_cost_usd } = digest;
  const limits = [until && `--until ${until}`, max_cost_usd !== null && `--max-cost ${max_cost_usd}`].filter(Boolean);
  const section = (title: string, lines: string[], last = ''): string =>
    lines.length > 0 ? [title, ...lines, ...(last ? [`  ${last}`] : [])].join('\n') : '';
  const stopped = held.filter(({ reason }) => isLimit(reason?.code)).map(({ id }) => id);
  const pool = digest.pool ? ' --pool' : '';
  const goOn = `\`storyrun run${pool} ${stopped.length > 8 ? '--all' : stopped.join(' ')}\` goes on, with new limits or none.`;
  const byItself = `Each starts by itself once the stories that it depends on have completed${limits.length > 0 ? `. Past the batch's limits, that takes \`storyrun run${pool} --all\`` : ''}.`;
  const afterMerge =
    review.length + merged.length > 1
      ? `\n  After a merge, \`storyrun refresh${pool} --all\` proves the rest again on the new base.`
      : '';
  return [
    `${digest.id}: ${digest.headline}\nStarted ${digest.started_at}${limits.length > 0 ? `, with ${limits.join(' ')}` : ''}`,
    section(
      'Review and merge, in this order:',
      review.map(describeReview),
      `\`storyrun report ID\` and \`storyrun diff ID\` show each.${afterMerge}`,
    ),
    named('Merged', merged),
    named('Reverted', reverted),
    section(
      'Needs you:',
      needs_person.map((story) => describeOpen(story, true)),
      '`storyrun status ID` has the evidence.',
    ),
    section(
      'Held:',
      held.map((story) => describeOpen(story, false)),
      stopped.length > 0 ? goOn : byItself,
    ),
    section(
      'Under way:',
      under_way.map((story) => describeOpen(story, false)),
    ),
    left_out.length > 0 ? describeLeftOut(left_out) : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}
