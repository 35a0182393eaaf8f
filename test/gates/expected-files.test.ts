import { readByTestsOnly } from '../../src/gates/expectations/expected-files.js';
import { runnerEdits, viteEditsIn } from '../../src/gates/diff/runner-edits.js';
import { configSchema } from '../../src/project/config/schema.js';
import { FEATURE, PROJECT, REGRESSION, SELECTION, openGates, testFile } from './support.js';

const reading = (body: string) => testFile(`import fs from 'node:fs';\n${body}`);
const ONLY = { gates: ['suite', 'expectations'] };

it('holds a rewritten file that only tests read to the old expectation, whatever its name', async () => {
  const { judge } = await openGates(
    {
      'want.txt': 'a-b',
      'cases/one.md': 'c-d',
      'test/slug.test.js':
        reading(`test('named', () => assert.equal(slug('a b'), fs.readFileSync('want.txt', 'utf8').trim()));
test('listed', () => assert.equal(slug('c d'), fs.readFileSync('cases/' + fs.readdirSync('cases')[0], 'utf8')));`),
    },
    SELECTION,
  );
  const rewritten = await judge({ ...REGRESSION, 'want.txt': 'a b', 'cases/one.md': 'c d' }, ONLY);
  expect([rewritten.red, rewritten.expectations.map(({ id }) => id)]).toEqual([[], ['named', 'listed']]);
  expect((await judge({ ...FEATURE, 'want.txt': 'a-b\n' }, ONLY)).stops).toEqual([]);
});

it("still shows an old test that is changed to suit the product's own data", async () => {
  const expecting = (text: string) =>
    reading(`test('ships', () => assert.equal(fs.readFileSync('words.txt', 'utf8'), '${text}'));`);
  const { judge } = await openGates({ ...PROJECT, 'words.txt': 'one', 'test/words.test.js': expecting('one') });
  expect((await judge({ 'words.txt': 'two', 'test/words.test.js': expecting('two') }, ONLY)).stops).toEqual([
    'test/words.test.js > ships',
  ]);
});

it.each([
  ['want.json', { 'test/a.test.js': 'want.json' }, true],
  ['want.json', { 'test/a.test.js': 'want.json', 'scripts/record.js': 'want.json' }, true],
  ['want.json', { 'test/a.test.js': 'want.json', 'src/a.js': 'want.json' }, false],
  ['want.json', { 'README.md': 'want.json' }, false],
  ['cases/a/out.txt', { 'test/a.test.js': "'cases'" }, true],
  ['locales/en.json', { 'test/a.test.js': "'locales'", 'src/a.js': 'locales/' }, false],
  ['src/query.sql', { 'test/a.test.js': 'src/' }, false],
])('tells whether only tests read %s, given %j', (path, named, expected) => {
  const config = configSchema.parse({ test_command: 't', source_dirs: ['src/'] });
  const mentions = Object.entries(named).map(([path, text]) => ({ path, text }));
  expect(readByTestsOnly([{ path }], mentions, config)).toHaveLength(expected ? 1 : 0);
});

it("takes the test key of a Vite config for the runner's, and the rest for the product's", async () => {
  const config = (plugins: string, test = '') => `// test: {}\nexport default { plugins: [${plugins}], ${test} };`;
  const edits = async (before: string, after: string) => {
    const changed = [{ path: 'vite.config.ts', kind: 'modified', role: 'source', before, after }];
    const runner = { command: 'vitest', manifest: '', runsTests: true, vite: await viteEditsIn(changed) };
    return runnerEdits(changed, runner, { source_dirs: [] });
  };
  const [all, fewer] = ["test: { include: ['{a,b}/*'] }", "test: { include: ['a/*'], env: { A: '}' } }"];
  expect(await edits(config('', all), config('vue()', fewer))).toMatchObject([{ restored: config('vue()', all) }]);
  expect(await edits(config(''), config('', fewer))).toMatchObject([{ restored: config('', 'test: {}') }]);
  expect(await edits(config('', all), config(''))).toMatchObject([{ restored: undefined }]);
  expect(await edits(config('', all), config('vue()', all))).toEqual([]);
});
