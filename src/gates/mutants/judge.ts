// Runs the tests on one mutant.
import { posix } from 'node:path';
import { digestOf } from '../../platform/text.js';
import { isRunnable, rolesOf } from '../diff/edits.js';
import { testFileOf, type TestedChange } from '../diff/read-change.js';
import { except, type TestCase } from '../reports/test-case.js';
import type { Budget } from '../trials/budget.js';
import { recordedIn } from '../trials/earlier-proof.js';
import { failuresOf, passesExcept, type Trial } from '../trials/trial.js';
import { tryAlone } from '../trials/variant.js';
import type { Mutant } from './make.js';

/** A mutant hangs if its tests take this many times their usual time, and this much more. */
const [SLOWDOWN, GRACE_MS] = [3, 5000];

/** What noticed a mutant of new code: the test file that was run, or the suite, and the tests that failed if a report names them. */
export interface Catch {
  file?: string;
  tests: TestCase[];
}

export interface Judged {
  outcome: 'caught' | 'survived' | 'not counted' | 'no time' | 'not tried';
  /** Set if an assertion caught a mutant of new code. */
  by?: Catch;
}

function outcomeOf(trial: Trial, excused: TestCase[]): Judged['outcome'] {
  if (trial.fault === 'timeout') return 'caught';
  if (passesExcept(trial, excused)) return 'survived';
  if (except(failuresOf(trial), excused).some(({ unloaded }) => !unloaded)) return 'caught';
  const doesNotBuild = trial.lacks === 'module' || trial.fault === 'setup' || trial.fault === 'command';
  return doesNotBuild ? 'not counted' : 'caught';
}

/** Runs one test file on the mutant, or else the suite. Tests that do not pass on the code as it is can show nothing. */
export async function tryMutant(change: TestedChange, budget: Budget, mutant: Mutant, only?: string): Promise<Judged> {
  const { context, candidate, suite } = change;
  const usual = only ? await tryAlone(change, candidate, only) : suite.trial;
  if (!passesExcept(usual, suite.excused)) return { outcome: 'not tried' };
  const text = mutant.text();
  const trial = await budget.try({
    name: `mutant ${mutant.path} ${digestOf(text)}`,
    tree: () => context.workspace.withFiles(candidate, { [mutant.path]: text }),
    note: 'Checking, on a copy, that the tests notice small faults in the changed lines',
    only,
    expects: 'either',
    timeoutMs: usual.ms > 0 ? SLOWDOWN * usual.ms + GRACE_MS : undefined,
  });
  if (!trial) return { outcome: 'no time' };
  const outcome = outcomeOf(trial, suite.excused);
  const tests = except(failuresOf(trial), suite.excused).filter(({ unloaded }) => !unloaded);
  // A mutant that hangs or stops the load is noticed by any test, even one that asserts nothing.
  const isByAssertion = outcome === 'caught' && !trial.fault && (tests.length > 0 || !trial.tests);
  return { outcome, ...(isByAssertion && mutant.isInNewCode && { by: { file: only, tests } }) };
}

/** Tries the files in turn until one settles it. A mutant has `survived` them only if each of them could be tried. */
export async function tryFiles(change: TestedChange, budget: Budget, mutant: Mutant, files: string[]): Promise<Judged> {
  let outcome: Judged['outcome'] = files.length > 0 ? 'survived' : 'not tried';
  for (const file of files) {
    const judged = await tryMutant(change, budget, mutant, file);
    if (judged.outcome === 'not tried') outcome = 'not tried';
    else if (judged.outcome !== 'survived') return judged;
  }
  return { outcome };
}

/** The test files that name a module, apart from `cited`. None, if the suite is quicker than they are. */
export async function otherTestsOf(
  { context, candidate, suite, earlierProof }: TestedChange,
  path: string,
  cited: string[],
  aloneMs: number,
): Promise<string[]> {
  const { dir, name } = posix.parse(path);
  const module = /^(index|__init__|mod)$/.test(name) ? posix.basename(dir) : name;
  if (cited.length === 0 || !module) return [];
  const roleOf = rolesOf(context.config);
  const naming = new Set((await context.workspace.mentions(candidate, [module])).map((mention) => mention.path));
  const tests = [...naming].filter((file) => roleOf(file) === 'tests' && !cited.includes(file));
  // Times differ from run to run, and another choice would repeat trials that an earlier proof has made.
  const label = `suite-is-quicker-${digestOf(path).slice(0, 10)}`;
  const isSuiteQuicker = await context.step.once(
    label,
    async () =>
      (earlierProof ? await recordedIn<boolean>(earlierProof, label) : undefined) ??
      tests.length * aloneMs >= suite.trial.ms,
  );
  if (isSuiteQuicker) return [];
  const usable: string[] = [];
  for (const file of tests) if (isRunnable(await testFileOf(context, candidate, file))) usable.push(file);
  return usable;
}
