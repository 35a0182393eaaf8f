import { pathMatcher } from '../../platform/files/patterns.js';
import { digestOf } from '../../platform/text.js';
import { baseFacts } from '../baseline/baseline.js';
import { commitOf } from '../trees/clone.js';
import { passesExcept, type Trial } from './trial.js';
import { tryCheck, tryFile, trySuite, type TrialOptions } from './run-trial.js';
import type { GateContext } from '../context.js';

interface Dependence {
  /** Any text that is unique within the step. */
  label: string;
  withEdits: string;
  withoutEdits: string;
  /** The run's base commit. */
  base: string;
  /** A test file that, according to the agent, needs the edits. */
  test?: string;
}

/** Whether the suite or a check is green with some edits and red without them. */
export async function dependsOn(
  context: GateContext,
  { label, withEdits, withoutEdits, base, test }: Dependence,
): Promise<boolean> {
  const { config, workspace, step } = context;
  const { flaky, failing, redChecks } = await baseFacts(context, base);

  // Trials are labelled by tree, so that several calls in one step share the runs on the tree that has all the edits.
  async function passes(what: string, tree: string, run: (options: TrialOptions) => Promise<Trial>): Promise<boolean> {
    const commit = await commitOf(context, `depends-${tree}`, base, async () => tree);
    const note = 'Checking whether the work depends on edits outside its area';
    const trial = await run({ label: `depends-${digestOf(`${tree} ${what}`).slice(0, 16)}`, commit, note });
    return passesExcept(trial, [...flaky, ...failing]);
  }
  // Most stray edits are not needed, and then one run without them settles it.
  const shows = async (what: string, run: (options: TrialOptions) => Promise<Trial>): Promise<boolean> =>
    !(await passes(what, withoutEdits, run)) && passes(what, withEdits, run);

  return step.once(`depends-on-${digestOf(label).slice(0, 16)}`, async () => {
    // A file that is missing without the edits fails for that reason alone.
    const usable =
      test && config.test_selection_command && pathMatcher([...config.tests_dir, ...config.inline_tests])(test);
    if (usable && (await workspace.readFile(withoutEdits, test))) {
      if (await shows(`test ${test}`, (options) => tryFile(context, test, options))) return true;
    }
    for (const command of config.check_commands.filter((check) => !redChecks.includes(check))) {
      if (await shows(`check ${command}`, (options) => tryCheck(context, command, options))) return true;
    }
    return shows('suite', (options) => trySuite(context, options));
  });
}
