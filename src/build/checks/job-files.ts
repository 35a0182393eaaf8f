import type { App, CheckResult, ContractCheck } from '../../agents/outputs/build.js';

export const RESULTS_FILE = 'results.json';

export interface ChecksInput {
  format: 1;
  app: App | undefined;
  checks: ContractCheck[];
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

export type CheckOutcome = Pick<CheckResult, 'passed' | 'output' | 'screenshots'> & {
  /** Why this machine could not make the check. */
  environment?: string;
};
