import type { App, AppCheck } from '../../project/app-checks.js';

export const RESULTS_FILE = 'results.json';

export interface ChecksInput {
  format: 1;
  app: App | undefined;
  checks: AppCheck[];
  /** The browser's program. */
  browser: string | undefined;
  /** The results, the app's log and the screenshots are written here. */
  folder: string;
}

export interface AppInput {
  format: 1;
  app: App;
  /** Commands to run first. */
  before: string[];
  cwd: string;
  log: string;
}

export interface CheckOutcome {
  passed: boolean;
  /** What was done and its result, cut to a limited length. */
  output: string;
  /** Absolute paths. */
  screenshots: string[];
  /** Why this machine could not make the check. */
  environment?: string;
}
