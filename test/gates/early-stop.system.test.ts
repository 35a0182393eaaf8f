// A failure that is excused may have kept the rest of the suite from running.
import { join } from 'node:path';
import { tempDir } from '../support/repo.js';
import { FEATURE, REGRESSION, REPORTING, SELECTION, manifest, openGates, testFile } from './support.js';

const BROKEN = { 'test/broken.test.js': testFile("test('is broken', () => assert.ok(false));") };
const UNIT_THEN_API = `${REPORTING} test/broken.test.js test/accents.test.js && node --test test/slug.test.js`;
const allowRed = true;

async function onRedBase(files, config) {
  const project = await openGates({ ...BROKEN, ...files }, config);
  expect((await project.baseline(true)).status).toBe('green');
  return project;
}

it('leaves `unit && api` unproven when unit fails, and still tries the later gates', async () => {
  const files = { 'package.json': manifest({ test: UNIT_THEN_API }), 'test/accents.test.js': '' };
  const { judge } = await onRedBase(files, { test_command: 'npm test' });
  const { gate, criteria } = await judge(REGRESSION, { allowRed });
  expect(gate.suite).toMatchObject({ status: 'unproven', summary: expect.stringContaining('may have stopped') });
  expect(criteria).toMatchObject([{ status: 'proven' }]);
});

it('sees that a runner stopped at its first failure, and runs a new file alone that it never reached', async () => {
  const { judge } = await onRedBase({}, { test_command: `${REPORTING} test/broken.test.js`, ...SELECTION });
  const { gate, criteria, stops } = await judge(FEATURE, { allowRed });
  expect(gate.suite).toMatchObject({ status: 'unproven', summary: expect.stringContaining('test/accents.test.js') });
  expect({ criteria, stops }).toMatchObject({ criteria: [{ status: 'proven' }], stops: [] });
});

it('is green when one runner reached every file, but not for a check that fails on the base', async () => {
  const { judge } = await onRedBase({}, { check_commands: ['true', 'grep -q never src/slug.js'] });
  const { gate } = await judge(FEATURE, { allowRed });
  expect([gate.suite.status, gate.checks.status]).toEqual(['green', 'unproven']);
});

describe('a test that was flaky on the base', () => {
  const flaky = (check) => {
    const count = JSON.stringify(join(tempDir(), 'count'));
    const body = `fs.appendFileSync(${count}, 'x'); assert.ok(fs.statSync(${count}).size % 2 === 0); ${check}`;
    return { 'test/broken.test.js': testFile(`import fs from 'node:fs';\ntest('is flaky', () => { ${body} });`) };
  };

  it('does not hide a regression in the part of the suite that follows it', async () => {
    const files = { ...flaky(''), 'test/accents.test.js': '' };
    const { baseline, judge } = await openGates(files, { test_command: UNIT_THEN_API });
    expect((await baseline()).status).toBe('green');
    expect((await judge(REGRESSION, { gates: ['suite'] })).gate.suite.status).not.toBe('green');
  });

  it('leaves the suite unproven if it now fails every time', async () => {
    const { baseline, judge } = await openGates(flaky("assert.equal(slug('é'), 'é');"));
    await baseline();
    expect((await judge(FEATURE, { gates: ['suite'] })).gate.suite).toMatchObject({
      status: 'unproven',
      evidence: [expect.stringContaining('is flaky')],
    });
  });
});
