import { join } from 'node:path';
import { readJsonIfExists } from '../platform/files/files.js';
import { branchStatusesOf, type BranchStatus } from '../run/branch/branch-status.js';
import type { Batch } from '../run/limits/batch.js';
import type { RunState } from '../run/state/state.js';
import { digestFor, type Digest, type Reported } from './digest.js';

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
