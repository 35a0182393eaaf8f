import { join } from 'node:path';
import type { Batch } from '../../core/batch/batch.js';
import { type Digest, type Reported, digestFor } from '../../core/batch/digest.js';
import type { RunState } from '../../core/run/state.js';
import { readJsonIfExists } from '../files.js';
import { unlessDamaged } from '../stored.js';
import { type BranchStatus, branchStatusesOf } from './branch-status.js';
import { readState } from './store.js';

/** Those of a batch's runs that the home has. */
export async function statesOf(
  homeDir: string,
  project: string,
  { runs }: Batch,
  report?: (problem: Error) => void,
): Promise<RunState[]> {
  const states: RunState[] = [];
  for (const { id } of runs) {
    const state = await unlessDamaged(readState(join(homeDir, 'runs', project, id)), report);
    if (state) states.push(state);
  }
  return states;
}

/** A record that is gone or damaged only makes the digest shorter. */
export async function readDigest(homeDir: string, batch: Batch, states: RunState[]): Promise<Digest> {
  const reports = new Map<string, Reported>();
  for (const { id, where } of states.filter(({ completed }) => completed)) {
    const report = await readJsonIfExists<Reported>(join(where.record, 'report.json')).catch(() => undefined);
    if (Array.isArray(report?.changes) && Array.isArray(report.attention)) reports.set(id, report);
  }
  const branches = await branchStatusesOf(homeDir, states);
  const merged = new Set(states.filter((_, at) => branches[at]?.merged).map(({ id }) => id));
  const drifts = new Map(states.map(({ id }, at) => [id, branches[at] as BranchStatus]));
  return digestFor(batch, states, reports, merged, drifts);
}
