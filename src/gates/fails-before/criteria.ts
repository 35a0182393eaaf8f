import { stringify } from 'yaml';
import type { Cover } from '../../agents/outputs/schemas.js';
import { groupBy } from '../../platform/lists.js';
import { plural } from '../../platform/text.js';
import { gateResult } from '../evidence.js';
import type { CriterionProof, GateResult, TestResult } from '../proof.js';
import { among, type TestCase } from '../reports/test-case.js';

/** What the trials showed of one test file. */
export interface FileProof extends TestResult {
  /** Why the file proves nothing, which makes the gate red. It is printed after the file's name. */
  fault?: string;
  /** Why it could not be tried, which is nobody's fault. */
  obstacle?: string;
}

/** What the reports showed of one test that a cover names. */
export interface NamedProof extends TestResult {
  criterion: number;
  /** Its entries in the candidate's report. A test with a table has one for each row. */
  cases: TestCase[];
}

interface ProofFacts {
  covers: Cover[];
  criteria?: number;
  named?: NamedProof[];
  hasReport?: boolean;
  isLenient?: boolean;
  /** The cited files, and any other changed test file that was tried. */
  files: FileProof[];
  changesSource: boolean;
  /** The story was allowed to change the source, so tests that pass without the change must be marked `preserves`. */
  opensSource?: boolean;
  changesTests?: boolean;
  needsFailingTest?: boolean;
  noFailingTest?: string;
}

export const failsBefore = ({ before, fault, catches_mutant }: FileProof): boolean =>
  !fault && (before === 'failed' || before === 'did not load' || before === 'failed a check' || !!catches_mutant);

const isProof = ({ before, catches_mutant }: TestResult): boolean => before === 'failed' || !!catches_mutant;

function sharing(criterion: number, others: { criterion: number }[]): Pick<TestResult, 'shared_with'> {
  const numbers = [...new Set(others.map((other) => other.criterion))].filter((number) => number !== criterion);
  return numbers.length > 0 ? { shared_with: numbers.map((criterion) => ({ criterion })) } : {};
}

/** The named tests of a criterion, or its files if none of those could be followed. */
function evidenceFor(criterion: number, files: FileProof[], { covers, named = [] }: ProofFacts): TestResult[] {
  const own = named.filter((test) => test.criterion === criterion);
  // A type assertion fails no test, so no report shows it.
  if (own.length > 0 && !files.some(({ before }) => before === 'failed a check'))
    return own.map(({ criterion, cases, ...test }) => ({
      ...test,
      ...sharing(
        criterion,
        named.filter((other) => among(other.cases, cases).length > 0),
      ),
    }));
  return files.map(({ fault, obstacle, ...file }) => ({
    ...file,
    ...sharing(
      criterion,
      covers.filter((cover) => cover.files?.includes(file.file)),
    ),
  }));
}

interface Judged {
  proof: CriterionProof;
  faults: string[];
}

function judgeCriterion(covers: Cover[], facts: ProofFacts): Judged {
  const { criterion } = covers[0]!;
  const files = facts.files.filter(({ file }) => covers.some((cover) => cover.files?.includes(file)));
  const tests = evidenceFor(criterion, files, facts);
  const as = (status: CriterionProof['status'], note?: string, faults: string[] = []): Judged => ({
    proof: { criterion, status, tests, ...(note && { note }) },
    faults: faults.map((fault) => `Criterion ${criterion}: ${fault}`),
  });
  const red = (faults: string[]): Judged => as('unproven', faults.join(' '), faults);
  const nameOf = ({ file, test }: TestResult): string => (test === undefined ? file : `"${test}"`);

  if (files.length === 0) return as('untestable', covers.find(({ untestable }) => untestable)?.untestable);
  const preserves = covers.every((cover) => cover.preserves);
  const faulty = files.filter(({ fault }) => fault);
  // One sound file is enough, unless another does not even pass.
  const sound = preserves || !facts.changesSource ? files.filter(({ fault }) => !fault) : files.filter(failsBefore);
  if (faulty.some(({ after }) => after === 'failed') || (faulty.length > 0 && sound.length === 0)) {
    return red(faulty.map(({ file, fault }) => `${file} ${fault}.`));
  }
  const unrun = tests.filter(({ test, after }) => test !== undefined && after !== 'passed');
  if (unrun.length > 0) return red(unrun.map((test) => `${nameOf(test)} is skipped, or does not pass.`));
  if (preserves) return as('preserved');

  const failing = tests.filter((test) => failsBefore(test) && !faulty.some(({ file }) => file === test.file));
  const proofs = failing.filter(isProof);
  const hasNames = facts.hasReport && covers.some((cover) => cover.tests?.length);
  if (hasNames && proofs.length > 0 && proofs.every(({ test }) => test === undefined))
    return as('weak', 'Its file fails without the change, but the reports show none of the tests that it names.');
  if (proofs.some(({ test, shared_with }) => test !== undefined || !shared_with)) return as('proven');
  if (proofs.length > 0) {
    const cure = facts.hasReport ? 'Name its own tests in "tests".' : 'Telling them apart takes test_report.';
    return as('weak', `Its test file is cited for other criteria too, so the test that fails may be theirs. ${cure}`);
  }
  if (failing.some(({ before }) => before === 'failed a check'))
    return as('weak', 'Without the change a check rejects its tests, which assert on types.');
  if (failing.length > 0)
    return as(
      'weak',
      'Without the change its tests do not load, and they were not seen to catch a fault in the new code.',
    );
  const obstacle = files.find((file) => file.obstacle)?.obstacle;
  if (obstacle) return as('unproven', obstacle);
  if (tests.some(({ before }) => before === 'not run'))
    return as('unproven', 'Its inline tests were not seen to catch a fault in the new code.');
  if (!facts.changesSource && !facts.opensSource)
    return as('preserved', 'The source is unchanged, and its tests pass on the base too.');
  if (facts.noFailingTest) return as('preserved', `No test has to fail: ${facts.noFailingTest}`);
  return red([
    `${tests.map(nameOf).join(', ')} passed without the change too. Cite a test that fails without it, or mark the criterion with "preserves" if it held before.`,
  ]);
}

/** An output that was written for fewer criteria stays valid, as when a request has been added since. */
function uncovered({ covers, criteria = 0 }: ProofFacts): Judged[] {
  const note = 'No test is cited for it.';
  return Array.from({ length: covers.length > 0 ? criteria : 0 }, (_, at) => at + 1)
    .filter((criterion) => !covers.some((cover) => cover.criterion === criterion))
    .map((criterion) => ({ proof: { criterion, status: 'unproven', tests: [], note }, faults: [] }));
}

function warningsOn(criteria: CriterionProof[], { covers, named = [], hasReport }: ProofFacts): string[] {
  const unknown = (hasReport ? covers : []).flatMap(({ criterion, tests = [] }) =>
    tests
      .filter((name) => !named.some((test) => test.criterion === criterion && test.test === name))
      .map((name) => `Criterion ${criterion} names the test "${name}", which the reports of its files do not show.`),
  );
  const onlyShared = criteria
    .filter(({ status, tests }) => status === 'proven' && tests.filter(isProof).every(({ shared_with }) => shared_with))
    .map(
      ({ criterion }) =>
        `Criterion ${criterion} is proven only by tests that other criteria cite too. Check that they assert on it.`,
    );
  return [...unknown, ...onlyShared];
}

export function judgeCriteria(facts: ProofFacts): { gate: GateResult; criteria: CriterionProof[]; warnings: string[] } {
  const covered = [...groupBy(facts.covers, ({ criterion }) => String(criterion)).values()];
  const judged = [...covered.map((covers) => judgeCriterion(covers, facts)), ...uncovered(facts)].sort(
    (a, b) => a.proof.criterion - b.proof.criterion,
  );
  const criteria = judged.map(({ proof }) => proof);
  const faults = judged.flatMap((one) => one.faults);
  const obstacle = facts.files.find((file) => file.obstacle)?.obstacle;
  const found = (...args: [GateResult['status'], string, Partial<GateResult>?]): ReturnType<typeof judgeCriteria> => ({
    gate: gateResult('fails-before', ...args),
    criteria,
    warnings: warningsOn(criteria, facts),
  });

  const cure = stringify({ no_failing_test: 'Say here why no test can fail without this change' }).trimEnd();
  const shown = facts.files.some(failsBefore);
  if (facts.changesSource && !shown && !facts.noFailingTest && !obstacle) {
    const summary = 'The source changed, and no test fails without the change.';
    return facts.isLenient ? found('unproven', summary) : found('red', summary, { evidence: faults, cure });
  }
  const having = (status: CriterionProof['status']): number => criteria.filter((one) => one.status === status).length;
  if (faults.length > 0) {
    const count = judged.filter((one) => one.faults.length > 0).length;
    return found('red', `The tests cited for ${plural(count, 'criterion', 'criteria')} prove nothing.`, {
      evidence: faults,
    });
  }
  if (obstacle && (having('unproven') > 0 || !shown)) return found('unproven', obstacle);
  if (!shown && facts.noFailingTest)
    return found(
      'green',
      `No test has to fail without the change: no_failing_test waives it (${facts.noFailingTest}).`,
    );
  if (!shown) {
    const addsTests = facts.changesTests && having('preserved') > 0;
    if (addsTests && !facts.opensSource)
      return found('green', 'No test has to fail without the change: the scope leaves the source as it is.');
    const summary = 'The source is unchanged, and no test fails without the change.';
    // The person's own scope has left out the stages that could show a change in behaviour.
    const isScopedOut = !facts.opensSource && facts.covers.length === 0;
    if (addsTests || isScopedOut || !facts.needsFailingTest)
      return found('unproven', `${summary} If that is meant, say why in no_failing_test.`);
    const advice = 'This pipeline is for changes in behaviour; the docs pipeline is for documents.';
    return found('red', `${summary} ${advice}`, { cure, blames: 'change' });
  }
  const labels: Record<CriterionProof['status'], string> = {
    proven: 'proven',
    weak: 'weakly proven',
    preserved: 'true before the change too',
    untestable: 'not testable',
    unproven: 'unproven',
  };
  const counts = Object.entries(labels).flatMap(([status, label]) => {
    const count = having(status as keyof typeof labels);
    return count > 0 ? [`${count} ${label}`] : [];
  });
  const detail = counts.length > 0 ? ` (criteria: ${counts.join(', ')})` : '';
  // An inline test was never run without the change.
  if (facts.files.filter(failsBefore).every(({ before }) => before === 'not run'))
    return found('green', `The new tests pass with the change and fail on faults in it${detail}.`);
  return found('green', `Tests fail without the change and pass with it${detail}.`);
}
