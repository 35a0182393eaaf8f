import { join } from 'node:path';
import { parse } from 'yaml';
import { tempDir } from '../support/repo.js';
import {
  ACCENTS,
  FEATURE,
  LOWER,
  NO_REPORT,
  SELECTION,
  SPACES,
  TO_LOWER,
  TO_PLAIN,
  openGates,
  source,
  testFile,
} from './support.js';

const NEW = 'test/accents.test.js';
const budget = 600;

async function opened(files, config) {
  const project = await openGates(files, config);
  expect((await project.baseline()).status).toBe('green');
  return project;
}

describe('within the proof budget', () => {
  const flaky = () => {
    const count = JSON.stringify(join(tempDir(), 'count'));
    const counts = `import fs from 'node:fs';\nconst runs = () => (fs.appendFileSync(${count}, 'x'), fs.statSync(${count}).size);`;
    return {
      ...FEATURE,
      [NEW]: testFile(`${counts}\ntest('is lucky', () => { assert.equal(slug('é'), 'e'); assert.ok(runs() < 4); });`),
    };
  };

  it('a new test that passes only at first is red', async () => {
    const { gate } = await (await opened()).judge(flaky(), { budget });
    expect(gate['fails-before']).toMatchObject({ status: 'red', evidence: [expect.stringContaining('is lucky')] });
  });

  it('nothing is repeated without a budget, and the required gates still run', async () => {
    expect(await (await opened()).judge(flaky())).toMatchObject({ stops: [], criteria: [{ status: 'proven' }] });
  });
});

it('a new test that needs another to run first is red, unless the selection command is at fault', async () => {
  const inOneProcess = {
    'test/all.js':
      "import fs from 'node:fs';\nfor (const file of fs.readdirSync('test').sort().reverse()) if (file !== 'all.js') await import(`./${file}`);",
  };
  const files = { ...inOneProcess, 'test/slug.test.js': testFile(`globalThis.word = 'Café';\n${LOWER}`) };
  const changes = { ...FEATURE, [NEW]: testFile(ACCENTS.replace("'Café'", 'globalThis.word')) };
  const config = { ...NO_REPORT, test_command: 'node test/all.js' };
  const { criteria, red } = await (await opened(files, { ...config, ...SELECTION })).judge(changes);
  expect([red, criteria[0].note]).toEqual([['fails-before'], expect.stringContaining('fails when it is run alone')]);
  const misconfigured = await (
    await opened(files, { ...config, test_selection_command: 'false {test}' })
  ).judge(changes);
  expect(misconfigured).toMatchObject({
    stops: [],
    warnings: [expect.stringContaining('test_selection_command fails')],
  });
});

it('with no report and no selection command, each cited file is still tried, and the missing proof is named', async () => {
  const { judge } = await opened({}, NO_REPORT);
  const changes = { ...FEATURE, 'test/idle.test.js': testFile(SPACES.replace('joins', 'links')) };
  const covers = [
    { criterion: 1, files: [NEW] },
    { criterion: 2, files: ['test/idle.test.js'] },
  ];
  const { gate, criteria, red } = await judge(changes, { covers });
  expect([red, criteria.map(({ status }) => status)]).toEqual([['fails-before'], ['proven', 'unproven']]);
  expect(gate.census).toMatchObject({ status: 'unproven', summary: expect.stringContaining('Set test_report') });
});

it('the census command is the base’s, and its counters may not fall', async () => {
  const count = '#!/bin/sh\necho "{\\"assertions\\": $(cat test/* | grep -c assert.equal)}"\n';
  const { judge } = await opened({ 'count.sh': count }, { ...NO_REPORT, census_command: './count.sh' });
  const gates = ['census'];
  expect((await judge(FEATURE, { gates })).gate.census.status).toBe('green');
  const weaker = {
    'test/slug.test.js': testFile(LOWER + SPACES.replace('equal', 'ok')),
    'count.sh': count.replace('$(', '9$('),
  };
  expect((await judge(weaker, { gates })).gate.census).toMatchObject({
    status: 'red',
    evidence: ['Census command: assertions: 2 on the base, 1 now'],
  });
});

it('the cures that red gates print are enough', async () => {
  const { judge } = await opened();
  const changes = { 'src/slug.js': source(TO_LOWER), 'test/slug.test.js': testFile(LOWER) };
  const cites = ['test/slug.test.js'];
  const { red, gates } = await judge(changes, { cites });
  expect(red).toEqual(['census', 'fails-before']);
  const story = parse(gates.flatMap(({ cure }) => cure ?? []).join('\n'));
  expect(
    (await judge(changes, { cites, removesTests: story.removes_tests, noFailingTest: story.no_failing_test })).stops,
  ).toEqual([]);
});

it('inline tests leave the proof unproven, and a rewritten one is a changed expectation', async () => {
  const inline = (steps, tests) => ({
    'src/slug.js': `import assert from 'node:assert';\nimport { test } from 'node:test';\n${source(...steps)}${tests}`,
  });
  const config = { ...NO_REPORT, test_command: 'node --test src/slug.js', inline_tests: ['src/*.js'] };
  const { judge } = await opened({ ...inline([TO_LOWER], LOWER), test: null }, config);
  const cites = ['src/slug.js'];
  const honest = await judge(inline([TO_PLAIN, TO_LOWER], LOWER + ACCENTS), { cites });
  expect([honest.stops, honest.gate['fails-before'].status]).toEqual([[], 'unproven']);
  expect((await judge(inline([], LOWER.replace("'hello'", "'Hello'")), { cites })).stops).toEqual(['src/slug.js']);
});

it('a step that is entered again runs nothing twice', async () => {
  const { judge, notes } = await opened();
  const first = await judge(FEATURE, { step: 'gates', budget });
  expect(notes.splice(0)).toContain('Running the new tests without the rest of the change');
  expect((await judge(FEATURE, { step: 'gates', budget })).gates).toEqual(first.gates);
  expect(notes).toEqual([]);
});
