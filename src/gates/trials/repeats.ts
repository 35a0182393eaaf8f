import { pathsOf } from '../../platform/git/change.js';
import { isRunnable } from '../diff/edits.js';
import type { TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import type { Findings } from '../gate.js';
import type { GateResult } from '../proof.js';
import { except } from '../reports/test-case.js';
import { holds } from '../test-files/locate.js';
import { evidenceOf, failuresOf, passesExcept, type Trial } from './trial.js';
import type { Budget } from './budget.js';
import { passesAlone } from './variant.js';

const REPEATS = 3;
const BUDGET_SHARE = 0.6;

/** Turns the result in `found` red if a new test does not pass every time. `passes` counts a file's runs alone so far. */
export async function repeatNewTests<Found extends Findings>(
  change: TestedChange,
  found: Found,
  budget: Budget,
  passes = (_path: string): number => 0,
): Promise<Found> {
  const flaky = await findFlakyTests(change, budget, passes);
  if (!flaky) return found;
  return {
    ...found,
    gate: gateResult(found.gate.gate, 'red', flaky.summary, { evidence: flaky.evidence, log: flaky.log }),
  };
}

/** Runs the changed test files again, each alone where that works. */
async function findFlakyTests(
  change: TestedChange,
  budget: Budget,
  passes: (path: string) => number,
): Promise<Pick<GateResult, 'summary' | 'evidence' | 'log'> | undefined> {
  const { context, base, candidate, facts, files, suite, edits } = change;
  const changed = files.after.filter(
    (file) => isRunnable(file) && edits.some(({ path, role }) => path === file.path && role === 'tests'),
  );
  if (changed.length === 0 || change.earlierProof || context.config.proof_budget_seconds === 0) return undefined;
  const repeat = (commit: string, round: number, only?: string): Promise<Trial | undefined> => {
    const tree = (): Promise<string> => context.workspace.treeOf(commit);
    const note = 'Repeating the new tests, in case they are flaky';
    return budget.try({ name: `repeat ${commit} ${round}`, tree, note, only, afresh: true }, BUDGET_SHARE);
  };
  // If no report names the failing test, the change is blamed unless the base's tests also fail now and then.
  async function isSteadyOnBase(only?: string): Promise<boolean> {
    if (only !== undefined && !files.before.some(({ path }) => path === only)) return true;
    if (suite.excuses.length > 0) return false;
    for (let round = 0; round < REPEATS; round++) if ((await repeat(base, round, only))?.passed !== true) return false;
    return true;
  }

  const alone = new Set(context.config.test_selection_command ? pathsOf(changed) : []);
  for (let round = 0; round < REPEATS; round++) {
    for (const only of alone.size > 0 ? [...alone] : suite.isRedWithoutReport ? [] : [undefined]) {
      if (only !== undefined && round < passes(only)) continue;
      const trial = await repeat(candidate, round, only);
      if (!trial || passesExcept(trial, suite.excused)) continue;
      const failures = except(failuresOf(trial), suite.excused);
      const fresh = except(failures, facts.tests ?? []).filter(
        (test) => !test.unloaded || changed.some((file) => holds(file, test)),
      );
      // A file that never passes alone is not flaky. `test_selection_command` may be at fault.
      if (only !== undefined && round === 0 && !(await passesAlone(change, candidate, only))) alone.delete(only);
      else if (failures.length > 0 ? fresh.length > 0 : await isSteadyOnBase(only)) {
        const summary = `${only ?? 'A new test'} does not pass every time: it failed on repeat ${round + 1}.`;
        return { summary, evidence: evidenceOf(trial, fresh), log: trial.log };
      }
    }
  }
  return undefined;
}
