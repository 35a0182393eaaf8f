import { MAX_LISTED_PATHS, bounded } from '../evidence.js';
import type { CommitGate } from '../gate.js';
import type { GateResult } from '../proof.js';

const HOLDS_SECRET =
  'The change holds the value of a secret. Read it from the environment, or use a made-up one. (A person can list a harmless variable under not_secrets.)';

export const commitGate: CommitGate = {
  kind: 'commit',
  name: 'commit',
  rule: "the repository's commit hooks accept the change, which needs no file that git ignores and adds no link that leaves the repository",

  judge({ hooks, leaks, delivery: { faults, lacksFile, leftOut, warnings } }) {
    let result = hooks;
    // A secret in code cannot be masked, because what is delivered must be what was tested. So the work is sent back.
    if (leaks.length > 0) {
      const listed = leaks.slice(0, MAX_LISTED_PATHS);
      const evidence = listed.map(({ path, names }) => `${path} holds the value of ${names.join(', ')}`);
      result = withFault(result, HOLDS_SECRET, evidence);
    }
    if (faults.length > 0) {
      const summary = lacksFile
        ? 'The change needs a file that it does not hold.'
        : 'The change holds what must not be on a branch.';
      result = withFault(result, summary, bounded(faults));
    }
    return { ...result, leftOut: bounded(leftOut), warnings: bounded(warnings) };
  },
};

/** A result has only one summary, so that of an earlier fault moves into the evidence. */
function withFault(earlier: GateResult, summary: string, evidence: string[]): GateResult {
  const others = earlier.status === 'red' ? [earlier.summary, ...earlier.evidence] : [];
  return { gate: 'commit', status: 'red', summary, evidence: [...evidence, ...others] };
}
