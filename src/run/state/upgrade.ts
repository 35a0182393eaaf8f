import type { RunState } from './state.js';

type Format1 = Omit<RunState, 'format' | 'requests'> & { format: 1; lastRequest: string | null; letters?: string[] };

/** A stored state of any released format, as this version has it. */
export function upgradeState(stored: RunState | Format1): RunState {
  if (stored.format !== 1) return stored;
  const { lastRequest, letters = [], ...rest } = stored;
  return { ...rest, format: 2, requests: [...letters, ...(lastRequest ? [lastRequest] : [])] };
}
