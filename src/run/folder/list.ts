// Reads many runs at once. With a thousand small files, waiting for each through the thread pool costs more than reading it.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../platform/errors.js';
import { unlessMissing } from '../../platform/files/files.js';
import { byNeed } from '../state/needs.js';
import type { RunState } from '../state/state.js';
import { parseState } from './store.js';

export interface ListedRun {
  state: RunState;
  /** The project's name in the home. Its folder is `state.where.root`. */
  key: string;
}

export type ReportProblem = (problem: string) => void;

export const namesIn = (dir: string): string[] =>
  (existsSync(dir) && unlessMissing(() => readdirSync(dir))?.filter((name) => !name.startsWith('.'))) || [];

/** The state in a run's private folder or record. One that cannot be read is reported and gives null, so that it hides no others. */
export function stateIn(dir: string, report: ReportProblem): RunState | null | undefined {
  const file = join(dir, 'state.json');
  try {
    const text = unlessMissing(() => readFileSync(file, 'utf8'));
    return text === undefined ? undefined : parseState(file, text);
  } catch (error) {
    report(messageOf(error));
    return null;
  }
}

/** Every run of every project that the home has, those that need a person first. */
export function listHomeRuns(homeDir: string, report: ReportProblem = () => {}): ListedRun[] {
  const runs = join(homeDir, 'runs');
  return namesIn(runs)
    .flatMap((key) =>
      namesIn(join(runs, key)).flatMap((id) => {
        const state = stateIn(join(runs, key, id), report);
        return state ? { state, key } : [];
      }),
    )
    .sort((a, b) => byNeed(a.state, b.state));
}
