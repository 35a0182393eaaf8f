import { escapeRegExp } from '../platform/text.js';
import { forgetConversations } from '../run/state/conversations.js';
import type { RunState } from '../run/state/state.js';

type Where = RunState['where'];

/** Rewrites the paths in the JSON of a run that goes to another home. */
export function withPathsMoved(json: string, from: Where, to: Where): string {
  const inJson = (path: string): string => JSON.stringify(path).slice(1, -1);
  const moves = new Map((['top', 'record', 'dir'] as const).map((name) => [inJson(from[name]), inJson(to[name])]));
  const paths = [...moves.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(paths.map(escapeRegExp).join('|'), 'g');
  return json.replace(pattern, (path) => moves.get(path) ?? path);
}

/**
 * Returns a run's state for the worker that takes it over. Agent conversations do not move, so those turns start
 * afresh.
 */
export function movedState(state: RunState, where: Where, host: string): RunState {
  const moved = JSON.parse(withPathsMoved(JSON.stringify(state), state.where, where)) as RunState;
  forgetConversations(moved);
  return { ...moved, where, pool: { host } };
}

/**
 * Returns every string that may be a commit or tree id. The caller asks git which ones are, so new fields of the state
 * need no change here.
 */
export const objectIdsIn = (state: RunState): string[] => [
  ...new Set(JSON.stringify(state).match(/(?<=")([0-9a-f]{40}|[0-9a-f]{64})(?=")/g)),
];
