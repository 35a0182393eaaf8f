import { plural } from '../platform/text.js';
import type { CheckKind } from '../project/app-checks.js';

export interface GateResult {
  gate: string;
  status: 'green' | 'red' | 'unproven';
  /** One sentence for a person. For an unproven gate it also says how to get the proof. */
  summary: string;
  /** Failing tests, offending paths or the end of a command's output. Bounded. */
  evidence: string[];
  /** The full output, as an absolute path. */
  log?: string;
  /** YAML to paste into the story, if a waiver or a wider scope is the likely fix. Runs store this key. */
  cure?: string;
  /** The gate whose owner has to fix this, if that is another gate. */
  blames?: string;
  /** On a red `checks` or `commit` gate: the files in which the command reports a fault. */
  files?: string[];
  /** On the `commit` gate: what the agents wrote and the candidate lacks, and what it holds that is unusual. */
  leftOut?: string[];
  warnings?: string[];
}

/** Introduces a result's `cure`, wherever one is shown. */
export const CURE_LEAD = 'If the story should allow this, add these lines to it:';

/** How a test file, or one named test in it, does without the change and with it. */
export interface TestResult {
  file: string;
  test?: string;
  before: 'passed' | 'failed' | 'did not load' | 'failed a check' | 'not run';
  after: 'passed' | 'failed' | 'not run';
  /** It was not seen to fail without the change, but it fails on a mutant of the new code. */
  catches_mutant?: true;
  /** The other criteria that cite it. */
  shared_with?: { criterion: number }[];
}

/** A small fault that was made in a changed line, and that no test noticed. */
export interface Survivor {
  path: string;
  line: number;
  from: string;
  to: string;
}

export interface Mutants {
  tried: number;
  caught: number;
  survived: Survivor[];
}

export const describeMutants = ({ tried, caught }: Mutants): string =>
  `The tests caught ${caught} of ${plural(tried, 'mutant')} (small faults made in the changed lines)`;

export const describeSurvivor = ({ path, line, from, to }: Survivor): string =>
  `${path}:${line}: no test fails when \`${from}\` becomes \`${to}\``;

export interface CriterionProof {
  criterion: number;
  /**
   * `weak`: its tests fail without the change only because they do not load or type-check, or it is not known which
   * tests of a failing file are its own.
   */
  status: 'proven' | 'weak' | 'preserved' | 'untestable' | 'unproven';
  tests: TestResult[];
  note?: string;
}

/** Something that the base's tests expected and the new code no longer does. */
export interface ChangedExpectation {
  /** What the verdict cites: the test's file, and its name where the report gives one. */
  id: string;
  file: string;
  detail: string;
}

/** A test that passed on the base and no longer runs. */
export interface LostTest {
  /** Null if neither the report nor a changed file tells. */
  file: string | null;
  test: string;
  now: 'gone' | 'skipped';
  waived: boolean;
}

/** What one of a story's checks showed on one commit. */
export interface CheckSide {
  passed: boolean;
  /** What was done and its result, cut to a limited length. */
  output: string;
  /** Only a browser check has one. The path is absolute in a proof, and relative to the run's record in a report. */
  screenshot: string | null;
}

/** One of a story's checks, on the base and with the change. */
export interface ComparedCheck {
  name: string;
  kind: CheckKind;
  before: CheckSide;
  after: CheckSide;
}

export const describeSide = ({ passed }: CheckSide): string => (passed ? 'passed' : 'failed');

export const describeCheck = ({ before, after }: ComparedCheck): string =>
  !after.passed ? 'Fails with the change' : before.passed ? 'Proves nothing new' : 'Proves the change';

/** What the gates found out about one candidate. */
export interface Proof {
  gates: GateResult[];
  criteria: CriterionProof[];
  expectations: ChangedExpectation[];
  /** The tests that do not pass without the change and pass with it. Where no report names them, their files. */
  newlyPassing?: TestResult[];
  /** Absent if there are none. */
  lost?: LostTest[];
  /** Absent if the story has no checks of its own. */
  checks?: ComparedCheck[];
  /** Absent if none could be made or tried. */
  mutants?: Mutants;
  /** Signs of faked work that only a reader can judge. */
  warnings: string[];
  /** Tests not held against the story: flaky on the base, or failing there under --allow-red. */
  excused: string[];
  /** Says why the machine is at fault and not the change. It is set when a red gate is red on the base too. */
  environment?: string;
}

export interface Baseline {
  /** `broken`: the setup or the suite could not run, or a commit hook rejects every commit. */
  status: 'green' | 'red' | 'broken';
  summary: string;
  evidence: string[];
  log?: string;
}

/** Whether no test was seen to fail without the change, so that only the verifier's reading supports it. */
export const lacksFailingTest = (gates: Pick<GateResult, 'gate' | 'status'>[] = []): boolean =>
  gates.some(({ gate, status }) => gate === 'fails-before' && status === 'unproven');

export const NO_FAILING_TEST = 'no test was seen to fail without the change';

/** Returns "completed", with a caveat if no test proves the change. */
export const completedWith = (proof: Proof | null): string =>
  lacksFailingTest(proof?.gates) ? `completed, but unproven (${NO_FAILING_TEST})` : 'completed';

export const redGates = (proof: Proof): GateResult[] => proof.gates.filter(({ status }) => status === 'red');

export function describeTest({ file, test, shared_with = [] }: TestResult): string {
  const others = shared_with.map(({ criterion }) => criterion).join(', ');
  const shared = others && ` (shared with ${shared_with.length > 1 ? 'criteria' : 'criterion'} ${others})`;
  return `${file}${test === undefined ? '' : ` > ${test}`}${shared}`;
}

export const describeBefore = ({ before, catches_mutant }: TestResult): string =>
  catches_mutant ? `${before} (it catches a mutant)` : before;
