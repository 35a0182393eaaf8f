import type { RunState } from './state.js';

type Format2 = Omit<RunState, 'format' | 'kind' | 'dispute' | 'queueing'> & {
  format: 2;
  kind: 'story' | 'build' | 'errand';
  hearing: RunState['dispute'];
  line?: RunState['queueing'];
};
type Format1 = Omit<Format2, 'format' | 'requests'> & { format: 1; lastRequest: string | null; letters?: string[] };

/** A stored state of any earlier format, as this version has it. */
export function upgradeState(stored: RunState | Format2 | Format1): RunState {
  if (stored.format === 1) {
    const { lastRequest, letters = [], ...rest } = stored;
    const requests = [...letters, ...(lastRequest ? [lastRequest] : [])];
    const build = rest.build && { build: { ...rest.build, isLenient: true } };
    return upgradeState({ ...rest, ...build, format: 2, requests });
  }
  if (stored.format === 2) {
    const { kind, hearing, line, ...rest } = stored;
    const renamed = {
      kind: kind === 'errand' ? 'task' : kind,
      dispute: hearing,
      ...(line && { queueing: line }),
    } as const;
    return { ...rest, ...renamed, format: 3 };
  }
  return stored;
}
