import type { GateSettings } from '../../gates/context.js';
import type { Proof } from '../../gates/proof.js';
import { runGates, withCommitGates } from '../../gates/run.js';
import { NO_SUITE } from '../../project/config/build.js';
import type { StepContext } from './context.js';

const NO_PROOF: Proof = {
  gates: [{ gate: 'suite', status: 'unproven', summary: 'The project has no test command.', evidence: [] }],
  criteria: [],
  expectations: [],
  warnings: [],
  excused: [],
};

/** Runs the gates on the run's candidate. Stories and builds both come here, and differ only in `settings`. */
export async function proveCandidate(context: StepContext, settings: Omit<GateSettings, 'allowRed'>): Promise<Proof> {
  const { base, candidate, allowRed } = context.state;
  if (!candidate) throw new Error('The gates are due, but the change has not been committed.');
  // Only a build can start in a project that has no test command.
  const proof =
    context.config.test_command === NO_SUITE
      ? NO_PROOF
      : await runGates(context, { base, candidate: candidate.commit }, { ...settings, allowRed });
  return withCommitGates(proof, candidate.gates);
}
