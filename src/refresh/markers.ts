import type { TurnOutputs } from '../agents/outputs/check.js';
import type { Conflict } from '../platform/git/store/transplant.js';
import { isResolver, type Stage } from '../project/pipelines/schema.js';
import type { StepContext } from '../run/steps/context.js';
import { openConflicts } from './flow.js';

const MARKER = /^(?:([<>|])\1{6,}(?: .*)?|={7})$/;

const linesOf = (text: string): string[] => text.split(/\r?\n/);

/**
 * Returns the numbers, from 1, of the lines that are conflict markers. A line that one of `sides` already had is
 * ordinary text.
 */
export function markersIn(text: string, sides: string[]): number[] {
  const known = new Set(sides.flatMap(linesOf));
  return linesOf(text).flatMap((line, at) => (MARKER.test(line) && !known.has(line) ? at + 1 : []));
}

const MAX_MARKERS = 20;

/** Where `tree` still has conflict markers. Every changed file is read, since a resolution may move code elsewhere. */
export async function markersLeft(
  { state, workspace }: Pick<StepContext, 'state' | 'workspace'>,
  tree: string,
  spared: Conflict[] = [],
): Promise<string[]> {
  const move = state.refresh?.move;
  if (!move?.conflicts.length) return [];
  const found: string[] = [];
  for (const { path, kind } of await workspace.changes(move.to, tree)) {
    if (kind === 'deleted' || spared.some((conflict) => conflict.path === path)) continue;
    const read = async (version: string): Promise<string> => String((await workspace.readFile(version, path)) ?? '');
    const text = await read(tree);
    if (markersIn(text, []).length === 0) continue;
    // Seven equals signs alone may be a heading's underline.
    const isInConflict = move.conflicts.some((conflict) => conflict.path === path) || /^[<>]{7}/m.test(text);
    const lines = isInConflict ? markersIn(text, [await read(move.to), await read(move.tip)]) : [];
    found.push(...lines.map((line) => `${path}:${line} is a conflict marker.`));
  }
  return found.slice(0, MAX_MARKERS);
}

/** A resolver's turn counts only if it has left no marker in the files that it may change. */
export async function withMarkersChecked(
  context: StepContext,
  stage: Stage,
  tree: string,
  outputs: TurnOutputs | undefined,
): Promise<TurnOutputs | undefined> {
  if (!isResolver(stage) || outputs?.kind !== 'valid') return outputs;
  const open = openConflicts(context.state, context.plan);
  const closed = context.state.refresh?.move?.conflicts.filter((conflict) => !open.includes(conflict));
  const problems = await markersLeft(context, tree, closed);
  return problems.length > 0 ? { kind: 'invalid', problems } : outputs;
}
