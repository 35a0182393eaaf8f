import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runGates } from '../../src/gates/run.js';
import { until } from '../support/project.js';
import { FEATURE, REPORTING, openGates } from './support.js';

const SETTINGS = {
  gates: ['suite', 'census', 'expectations', 'fails-before'],
  covers: [{ criterion: 1, files: ['test/accents.test.js'] }],
  removesTests: [],
};

/** The suite is held back until the look ahead is over, if there is one. */
async function open(sandbox) {
  const config = {
    sandbox,
    test_command: `sleep 1.5; ${REPORTING} test/`,
    test_selection_command: `${REPORTING} {test}`,
  };
  const { repo, workspace, newContext, treeWith, baseline } = await openGates({}, config);
  await baseline();
  return async (changes) => {
    const commits = { base: repo.base, candidate: await workspace.commitTree(await treeWith(changes), repo.base, 'A') };
    const { step, ...rest } = newContext();
    const jobs = () => readdirSync(step.dir).flatMap((name) => (name.endsWith('.job') ? /^[a-z]+/.exec(name)[0] : []));
    let early;
    async function withSuiteSlot(work) {
      if (sandbox !== 'none') await until('the look ahead', () => existsSync(join(step.dir, 'ahead-done.json')));
      early ??= jobs();
      return work();
    }
    const context = { ...rest, step, withSuiteSlot, freeCores: () => 2 };
    const proof = await runGates(context, commits, SETTINGS);
    const all = jobs();
    expect(await runGates(context, commits, SETTINGS)).toEqual(proof);
    expect(jobs()).toEqual(all);
    return { proof, early, all };
  };
}

const trials = (jobs) => jobs.filter((name) => ['before', 'canary', 'mutant'].includes(name));
const findings = ({ gates, criteria, mutants }) => [gates.map(({ status }) => status), criteria, mutants];

it('runs the single files while the suite runs, only in a sandbox, and proves the same', async () => {
  const [inSandbox, without] = [await open('auto'), await open('none')];
  const [ahead, plain] = [await inSandbox(FEATURE), await without(FEATURE)];
  expect(ahead.early).toEqual(expect.arrayContaining(['before', 'canary', 'mutant']));
  expect(trials(ahead.all)).toEqual(trials(plain.all));
  expect(plain.early).toEqual([]);
  expect(findings(ahead.proof)).toEqual(findings(plain.proof));

  // The new test passes alone, so only the real suite shows that something else is broken.
  const broken = { ...FEATURE, 'test/slug.js': 'throw new Error("no")' };
  const { gates, criteria } = (await inSandbox(broken)).proof;
  expect([gates[0].status, criteria[0].status]).toEqual(['red', 'unproven']);
}, 180_000);
