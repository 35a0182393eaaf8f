import type { TestGate } from '../gate.js';
import { repeatNewTests } from '../trials/repeats.js';

export const suiteGate: TestGate = {
  kind: 'test',
  name: 'suite',
  rule: 'the whole suite passes in a clean clone, which lacks any file that git ignores',
  inBuilds: true,
  outlook: () => ({ status: 'full', message: 'The suite passes on the delivered commit, in a clean clone.' }),

  // `runSuiteOn` has run the suite already, because the other gates build on that run.
  judge: async ({ suite }) => ({ gate: suite.gate }),

  // Where fails-before is enabled, that gate repeats the new tests, so that a flaky one goes to the stage that wrote it.
  followUp: async (change, found, budget) =>
    change.settings.gates.includes('fails-before') ? found : repeatNewTests(change, found, budget),
};
