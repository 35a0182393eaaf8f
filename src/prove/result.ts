// Turns the gates' proof into what `prove` reports. There is no story to waive a gate, and no verifier to judge one.
import { parse } from 'yaml';
import {
  describeSurvivor,
  type ChangedExpectation,
  type GateResult,
  type LostTest,
  type Mutants,
  type Proof,
  type TestResult,
} from '../gates/proof.js';
import { plural } from '../platform/text.js';
import type { Attention } from '../reporting/report/schema.js';
import { TRAILER, type Range } from './range.js';

export interface ProveGate extends Pick<GateResult, 'gate' | 'status' | 'summary' | 'evidence'> {
  /** On a red gate, the lines for a commit's message that would allow what it found. */
  trailers?: string[];
}

/** This is what `--json` prints. */
export interface ProveResult {
  ok: boolean;
  base: string;
  head: string;
  gates: ProveGate[];
  /** The tests that do not pass without the change, and pass with it. */
  tests: TestResult[];
  lost: LostTest[];
  expectations: ChangedExpectation[];
  mutants: Mutants;
  attention: Attention[];
}

interface BranchFacts {
  range: Range;
  isStrict: boolean;
  changesSource: boolean;
  /** Tests that fail on the base as it is, and pass with the change. */
  fixedTests: TestResult[];
  warnings: string[];
}

const trailersFor = (names: string[]): string[] => names.map((name) => `${TRAILER}: ${name}`);

/** Logs are removed with the temporary clone. */
const withoutLog = (text: string): string => text.replace(/ See \/.*\.job\/.*$/, '');

const ONLY_NAMES = 'Without the change the tests do not load, and they were not seen to catch a fault in the new code.';

/** A file that merely mentions a new name, as a benchmark does, fails to load without the change too. */
const provesOnlyNames = ({ newlyPassing = [] }: Proof): boolean =>
  newlyPassing.length > 0 &&
  newlyPassing.every(({ before, catches_mutant }) => before === 'did not load' && !catches_mutant);

function gateOf({ gate, status, summary, evidence, cure }: GateResult, proof: Proof, facts: BranchFacts): ProveGate {
  const { isStrict, changesSource, fixedTests, range } = facts;
  const found = { gate, status, summary, evidence: evidence.map(withoutLog) };
  if (gate === 'census' && cure) {
    const names = (parse(cure) as { removes_tests: string[] }).removes_tests;
    return { ...found, trailers: trailersFor(names.filter((name) => !range.removesTests.includes(name))) };
  }
  if (gate === 'expectations' && proof.expectations.length > 0) {
    const changed = `${plural(proof.expectations.length, 'expectation')} of the base's tests changed.`;
    if (!isStrict) return { ...found, summary: `${changed} Check that each change is meant.` };
    return {
      ...found,
      status: 'red',
      summary: `${changed} With --strict, a ${TRAILER} trailer has to name each.`,
      trailers: trailersFor(proof.expectations.map(({ id }) => id)),
    };
  }
  if (gate !== 'fails-before') return found;
  if (status === 'green' && provesOnlyNames(proof))
    return { ...found, status: isStrict && proof.mutants ? 'red' : 'unproven', summary: ONLY_NAMES };
  if (status !== 'unproven') return found;
  // If the suite is red, that is the one thing to fix.
  const isSuiteRed = proof.gates.some((other) => other.gate === 'suite' && other.status === 'red');
  if (fixedTests.length > 0 && !isSuiteRed)
    return { ...found, status: 'green', summary: 'Tests that fail on the base pass with the change.' };
  if (!changesSource) return { ...found, status: 'green', summary: 'The source is unchanged, so no test has to fail.' };
  return isStrict && !isSuiteRed ? { ...found, status: 'red' } : found;
}

export function resultOf(proof: Proof, facts: BranchFacts): ProveResult {
  const { base, head, removesTests } = facts.range;
  const { newlyPassing = [], lost = [], mutants = { tried: 0, caught: 0, survived: [] } } = proof;
  const gates = proof.gates.map((gate) => gateOf(gate, proof, facts));
  const expectations = proof.expectations.map((one) => ({ ...one, detail: withoutLog(one.detail) }));
  const survivors = new Set(mutants.survived.map(describeSurvivor));
  const points = (kind: Attention['kind'], texts: string[]): Attention[] => texts.map((message) => ({ kind, message }));
  return {
    ok: gates.every(({ status }) => status !== 'red'),
    base,
    head,
    gates,
    tests: [...newlyPassing, ...facts.fixedTests],
    lost,
    expectations,
    mutants,
    attention: [
      ...points(
        'gate',
        gates.filter(({ status }) => status === 'unproven').map(({ gate, summary }) => `${gate}: ${summary}`),
      ),
      ...points(
        'expectation',
        expectations.map(({ id, detail }) => `${id}: ${detail}`),
      ),
      ...points('waiver', trailersFor(removesTests)),
      ...points('warning', [...facts.warnings, ...proof.warnings.filter((warning) => !survivors.has(warning))]),
      ...points('excused', proof.excused),
    ],
  };
}
