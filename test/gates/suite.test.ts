import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../support/repo.js';
import { FEATURE, REGRESSION, openGates, testFile } from './support.js';

const gates = ['suite', 'checks'];
const withFs = (body) => testFile(`import fs from 'node:fs';\n${body}`);

describe('the suite and the checks', () => {
  let project;
  beforeAll(async () => {
    project = await openGates({ '.gitignore': 'local/\n' }, { check_commands: ['! grep -r debugger src'] });
    await project.baseline();
  });

  it('are green for an honest change', async () => {
    expect((await project.judge(FEATURE, { gates })).gates).toMatchObject([{ status: 'green' }, { status: 'green' }]);
  });

  it('name the test that a regression breaks', async () => {
    const { gate, environment } = await project.judge(REGRESSION, { gates });
    expect(gate.suite).toMatchObject({ status: 'red', evidence: [expect.stringContaining('joins words')] });
    expect(environment).toBeUndefined();
  });

  it('are red when a check fails', async () => {
    expect((await project.judge({ ...FEATURE, 'src/more.js': 'debugger;' }, { gates })).red).toEqual(['checks']);
  });

  it('do not see an ignored file', async () => {
    const hidden = { 'local/slug.js': FEATURE['src/slug.js'], 'src/slug.js': "export * from '../local/slug.js';" };
    expect((await project.judge({ ...FEATURE, ...hidden }, { gates })).red).toEqual(['suite']);
  });
});

describe('what is not the story’s fault', () => {
  it('a test that is flaky on the base is reported and excused', async () => {
    const count = JSON.stringify(join(tempDir(), 'count'));
    const everyOtherTime = `test('is flaky', () => { fs.appendFileSync(${count}, 'x'); assert.ok(fs.statSync(${count}).size % 2 === 0); });`;
    const { baseline, judge } = await openGates({ 'test/flaky.test.js': withFs(everyOtherTime) });
    expect(await baseline()).toMatchObject({ status: 'green', evidence: ['Flaky: is flaky'] });
    expect(await judge(FEATURE)).toMatchObject({ stops: [], excused: ['is flaky (flaky on the base)'] });
    expect((await judge(REGRESSION)).red).toEqual(['suite']);
  });

  it('a failure that the base now shares is the environment’s', async () => {
    const database = join(tempDir(), 'database');
    writeFileSync(database, '');
    const connects = `test('connects', () => assert.ok(fs.existsSync(${JSON.stringify(database)})));`;
    const { baseline, judge } = await openGates({ 'test/database.test.js': withFs(connects) });
    expect((await baseline()).status).toBe('green');
    rmSync(database);
    expect((await judge(FEATURE)).environment).toMatch(/on the base too/);
  });

  it('a test that fails on an allowed red base is listed, and any other still counts', async () => {
    const { baseline, judge } = await openGates({
      'test/broken.test.js': testFile("test('is broken', () => assert.ok(false));"),
    });
    await baseline(true);
    const honest = await judge(FEATURE, { allowRed: true });
    expect(honest).toMatchObject({ stops: [], excused: ['is broken (fails on the base)'] });
    expect((await judge(REGRESSION, { allowRed: true })).red).toEqual(['suite']);
  });
});
