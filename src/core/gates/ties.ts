// A changed expectation stands only if the verdict ties it to a criterion.
import type { Verdict } from '../outputs.js';
import { redGates, type GateResult, type Proof } from '../proof.js';
import { plural } from '../text.js';

const idsOf = ({ expectations }: Proof): string[] => expectations.map(({ id }) => id);

function untiedAmong(ids: string[], { expectations = [] }: Verdict, criteria: number): string[] {
  const tied = new Set(expectations.filter(({ criterion }) => criterion <= criteria).map(({ id }) => id));
  return ids.filter((id) => !tied.has(id));
}

/** Beside a red gate none is owed: the attempt fails whatever the verdict says. */
export const tiesOwed = (proof: Proof | null): string[] => (proof && redGates(proof).length === 0 ? idsOf(proof) : []);

/** A verdict that finds no fault and leaves a tie out has more likely forgotten it than judged it. */
export function tieFaults(verdict: Verdict, owed: string[], criteria: number): string[] {
  const { status, issues = [], unfinishable } = verdict;
  const findsFault =
    status === 'failed' || unfinishable || issues.length > 0 || verdict.criteria.some(({ met }) => !met);
  const loose = findsFault ? [] : untiedAmong(owed, verdict, criteria);
  if (loose.length === 0) return [];
  return [
    'it passes, but leaves a changed expectation untied. In "expectations", tie each to the criterion that asks for it. If no criterion does, it is a regression: fail the verdict',
    ...loose.map((id) => `not tied: ${JSON.stringify(id)}`),
  ];
}

export function withExpectationsJudged(proof: Proof, verdict: Verdict, criteria: number): Proof {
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
