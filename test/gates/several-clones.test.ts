import { MAX_MUTANTS, tryMutants } from '../../src/gates/mutants/run.js';
import { isIsolated } from '../../src/gates/trials/more-clones.js';
import { stepJobs } from '../../src/platform/jobs/step.js';
import { tempDir } from '../support/repo.js';

it.each([
  ['registry.example.com', true],
  ['https://registry.example.com', true],
  ['localhost:5432', false],
  ['search.example.com:9200', false],
])('with %s open, two jobs are isolated: %s', (host, expected) => {
  expect(isIsolated({ sandbox: { kind: 'bubblewrap', allowed_hosts: [host] } })).toBe(expected);
});

it('finishes a mutant that a clone had taken before a crash, although none seems due', async () => {
  const passed = { passed: true, tail: [], ms: 1 };
  const all = Array.from({ length: 25 }, (_, line) => ({ path: 'a.js', kind: 'value', line, text: () => `${line}` }));
  async function triedAfter(taken) {
    const jobs = stepJobs({ dir: tempDir() });
    if (taken) await jobs.once(`clone-of-${taken}`, async () => 1);
    const step = { ...jobs, once: (label, work) => (label.startsWith('clone-of') ? jobs.once(label, work) : passed) };
    const context = { step, config: { test_selection_command: 'node {test}' }, workspace: {} };
    const change = { context, candidate: 'abc', edits: [], suite: { trial: passed, excused: [] } };
    const budget = {
      try: async () => ({ ...passed, passed: false }),
      together: (clones, work) => Promise.all(clones.map((clone, at) => work(clone, budget, at))),
    };
    const options = { all, clones: [change, change], cited: ['a.test.js'], needsNames: () => false };
    return (await tryMutants(change, budget, options)).mutants.tried;
  }
  expect([await triedAfter(), await triedAfter(MAX_MUTANTS)]).toEqual([MAX_MUTANTS, MAX_MUTANTS + 1]);
});
