import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { GateResult } from '../../gates/proof.js';
import { listFolder, orIfMissing } from '../../platform/files/files.js';
import type { Mask } from '../../platform/secrets/mask.js';
import { maskFile } from '../folder/secrets.js';
import type { StepContext } from './context.js';

const MAX_EVIDENCE = 20;
/** A larger one is neither read nor kept. */
const MAX_OUTPUT_BYTES = 5_000_000;

/** Before anything reads them: state, reports, briefs and later prompts are all made of these. */
export async function maskOutputs(mask: Mask, dir: string): Promise<void> {
  if (mask.secrets.length === 0 || !(await orIfMissing(lstat(dir), null))?.isDirectory()) return;
  for (const path of (await listFolder(dir)).map((name) => join(dir, name))) {
    const stats = await orIfMissing(lstat(path), null);
    // One that its owner may not read is reported as an invalid output.
    if (stats?.isFile() && stats.size <= MAX_OUTPUT_BYTES && stats.mode & 0o400) await maskFile(mask, path);
  }
}

/** Code cannot be masked, since what is delivered is what was tested. So it is sent back, as a commit hook would. */
export async function withoutSecrets(
  { workspace, mask, state }: StepContext,
  commit: string,
  gate: GateResult,
): Promise<GateResult> {
  const leaks = await workspace.leaks(mask, state.parent, commit);
  if (leaks.length === 0) return gate;
  const evidence = leaks
    .slice(0, MAX_EVIDENCE)
    .map(({ path, names }) => `${path} holds the value of ${names.join(', ')}`);
  const summary =
    'The change holds the value of a secret. Read it from the environment, or use a made-up one. (A person can list a harmless variable under not_secrets.)';
  return {
    gate: 'commit',
    status: 'red',
    summary,
    evidence: [...evidence, ...(gate.status === 'red' ? [gate.summary, ...gate.evidence] : [])],
  };
}
