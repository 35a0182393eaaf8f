import type { GateContext } from '../context.js';
import type { CandidateChange } from '../diff/read-change.js';
import { except, type TestCase } from '../reports/test-case.js';
import { renamer, varyingTests } from '../reports/varying-names.js';
import { declarationsOf, isComputed } from '../test-files/locate.js';
import { trySuite } from '../trials/run-trial.js';
import type { Trial } from '../trials/trial.js';

/**
 * Returns a context whose reports give each test the name that it has in the baseline. If a test of the base seems to
 * have another name on the candidate, the base is run again, to see whether the name changes by itself.
 */
export async function withStableNames(
  { context, base, facts, files }: CandidateChange,
  { tests: now = [] }: Trial,
): Promise<GateContext> {
  const { tests: known = [] } = facts;
  const oldTitles = new Set(files.before.flatMap(({ tests }) => tests.map(({ title }) => title)));
  const isNew = (test: TestCase): boolean =>
    files.after.some((file) => declarationsOf(file, test).some((one) => !isComputed(one) && !oldTitles.has(one.title)));
  const missing = except(known, now);
  const unknown = missing.length > 0 ? except(now, known).filter((test) => !isNew(test)) : [];
  if (varyingTests(missing, unknown).length === 0) return context;

  const note = "Running the suite on the base again, in case its tests' names differ from run to run";
  const { tests: again = [] } = await trySuite(context, { label: 'base-names', commit: base, note, afresh: true });
  return { ...context, rename: renamer(known, varyingTests(known, again), isNew) };
}
