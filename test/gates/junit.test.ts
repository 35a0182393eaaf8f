import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { readJUnit } from '../../src/gates/reports/junit.js';
import { readReports } from '../../src/gates/reports/read.js';
import { takeCensus } from '../../src/gates/census/compare.js';
import { readTestFile } from '../../src/gates/test-files/declarations.js';
import { holds } from '../../src/gates/test-files/locate.js';
import { testId, withStatus } from '../../src/gates/reports/test-case.js';
import { tempDir, writeFiles } from '../support/repo.js';

const fixture = (name) => fileURLToPath(new URL(`../fixtures/junit/${name}.xml`, import.meta.url));
const read = (name) => readJUnit(fixture(name), ['/project']);

const JAVASCRIPT = `test('adds', () => {}); describe('slug', () => {
  test('keeps "quotes" & <tags>', () => {}); test('drops accents', () => {}); test.skip('is skipped', () => {}); test.todo('is to do');
});`;

it.each([
  ['node-20', 'test/a.test.mjs', 'slug > drops accents', ['test/broken.test.mjs']],
  ['node-26', 'test/a.test.mjs', 'test/a.test.mjs > slug > drops accents', ['test/broken.test.mjs']],
  ['jest', 'test/a.test.js', 'slug drops accents', []],
  ['jest-with-files', 'test/a.test.js', 'test/a.test.js > slug drops accents', ['test/broken.test.js']],
  ['vitest', 'test/a.test.mjs', 'test/a.test.mjs > slug > drops accents', ['test/broken.test.mjs']],
  ['pytest', 'tests/test_a.py', 'tests.test_a.TestSlug > test_drops_accents', ['tests.test_broken']],
])('reads a report of %s, and ties its tests to their file', async (runner, path, failure, unloaded) => {
  const tests = await read(runner);
  const failed = withStatus(tests, 'failed');
  expect(failed.filter((test) => !test.unloaded).map(testId)).toEqual([failure]);
  expect(failed.find((test) => !test.unloaded).message).toMatch(/café/);
  expect([...new Set(failed.filter((test) => test.unloaded).map(({ name }) => name))]).toEqual(unloaded);
  expect(withStatus(tests, 'skipped')[0].name).toMatch(/is.skipped$/);

  const held = (file) => tests.filter((test) => holds(file, test));
  expect(held(await readTestFile(path, JAVASCRIPT))).toHaveLength(6);
  expect(held(await readTestFile(path.replace(/a(?=\.)/, 'b'), "test('accents', () => {});"))).toEqual([]);
});

it('counts a test that jest lists as passed, although it became a to-do, as skipped', async () => {
  const tests = await read('jest');
  const skippedWith = async (text) =>
    takeCensus(tests, tests, { before: [], after: [await readTestFile('test/a.test.js', text)] }).skipped;
  expect((await skippedWith(JAVASCRIPT)).map(testId)).toEqual(['slug is to do']);
  expect(await skippedWith(JAVASCRIPT.replace("todo('is to do'", "concurrent('is to do', () => {}"))).toEqual([]);
});

it('joins several reports, and refuses one that is cut short at any point', async () => {
  const dir = tempDir();
  const [jest, pytest] = ['jest', 'pytest'].map((name) => readFileSync(fixture(name), 'utf8').trim());
  expect(await readReports(dir, 'reports/*.xml')).toBeUndefined();
  writeFiles(dir, { 'reports/a.xml': jest, 'reports/b.xml': pytest });
  expect((await readReports(dir, 'reports/*.xml')).tests).toHaveLength(13);
  for (let length = 0; length < pytest.length - 1; length += 97) {
    writeFiles(dir, { 'reports/b.xml': pytest.slice(0, length) });
    expect(await readReports(dir, 'reports')).toEqual({ problem: expect.stringContaining('reports/b.xml') });
  }
});

it("tells apart packages' test files of one name, and leaves a name that is not from the report's folder", async () => {
  const dir = tempDir();
  const report = '<testsuite><testcase name="works" file="test/index.js"/></testsuite>';
  writeFiles(dir, {
    'a/junit.xml': report,
    'a/test/index.js': '',
    'b/junit.xml': report,
    'b/test/index.js': '',
    'reports/junit.xml': report,
  });
  const { tests } = await readReports(dir, '**/junit.xml');
  expect(tests.map(({ file }) => file)).toEqual(['a/test/index.js', 'b/test/index.js', 'test/index.js']);
});
