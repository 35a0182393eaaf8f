// A changed expectation stands only if the verdict ties it to a criterion.
import { untiedAmong } from '../../agents/outputs/faults.js';
import type { Verdict } from '../../agents/outputs/schemas.js';
import { plural } from '../../platform/text.js';
import { redGates, type GateResult, type Proof } from '../proof.js';

const idsOf = ({ expectations }: Proof): string[] => expectations.map(({ id }) => id);

/**
 * Returns the ids that the verdict must tie to criteria. There are none if a gate is red, because the attempt then
 * fails whatever the verdict says.
 */
export const expectationsToTie = (proof: Proof | null): string[] =>
  proof && redGates(proof).length === 0 ? idsOf(proof) : [];

export function withExpectationsJudged(proof: Proof, verdict: Pick<Verdict, 'expectations'>, criteria: number): Proof {
  if (proof.expectations.length === 0) return proof;
  const loose = untiedAmong(idsOf(proof), verdict, criteria);
  const judged: GateResult =
    loose.length === 0
      ? {
          gate: 'expectations',
          status: 'green',
          summary: `${plural(proof.expectations.length, 'expectation')} changed, each as a criterion asks.`,
          evidence: [],
        }
      : {
          gate: 'expectations',
          status: 'red',
          summary: `${plural(loose.length, 'expectation')} of the base's tests changed, and no criterion accounts for it.`,
          evidence: loose.slice(0, 20),
        };
  return {
    ...proof,
    gates: proof.gates.map((gate) => (gate.gate === 'expectations' && gate.status !== 'red' ? judged : gate)),
  };
}
