// A test that cannot run without the change is proven by catching a mutant of the new code.
import type { TestedChange } from '../diff/read-change.js';
import type { Catch } from '../mutants/judge.js';
import type { TestResult } from '../proof.js';
import { among, type TestCase } from '../reports/test-case.js';
import type { TestFile } from '../test-files/declarations.js';
import type { FileProof, NamedProof } from './criteria.js';
import type { FileResult, Target } from './file-results.js';
import { isOldTest, testsIn } from './named-tests.js';

/** All that the trials showed of one test file. */
export interface Tried {
  proof: FileProof;
  /** Absent if it is no test file, or has no test that passes. */
  file?: TestFile;
  /** Present if it could be run without the change, and `result` is how that went. */
  target?: Target;
  result?: FileResult;
  warning?: string;
  /** The lines whose type assertions fail without the change. */
  typeLines?: number[];
  /** Its new tests that caught a mutant. */
  catchers?: TestCase[];
}

export const awaitsMutant = ({ before, after, catches_mutant }: TestResult): boolean =>
  after === 'passed' && (before === 'did not load' || before === 'not run') && !catches_mutant;

export function withCatches(
  change: TestedChange,
  tried: Tried[],
  named: NamedProof[],
  catches: Catch[],
): { files: Tried[]; named: NamedProof[] } {
  const failed = catches.flatMap(({ tests }) => tests);
  const files = tried.map((one): Tried => {
    const { proof, file } = one;
    if (!file || proof.fault) return one;
    const catchers = among(testsIn(change, file), failed).filter((test) => !isOldTest(change, file, test));
    // With no report, the file's old tests may be what caught it, so only a new file counts.
    const isNew = !change.files.before.some(({ path }) => path === file.path);
    const isCaught = catchers.length > 0 || (isNew && catches.some((found) => found.file === file.path));
    if (!isCaught || !awaitsMutant(proof)) return { ...one, catchers };
    return { ...one, catchers, proof: { ...proof, obstacle: undefined, catches_mutant: true } };
  });
  const credit = (test: NamedProof): NamedProof =>
    awaitsMutant(test) && among(test.cases, failed).length > 0 ? { ...test, catches_mutant: true } : test;
  return { files, named: named.map(credit) };
}
