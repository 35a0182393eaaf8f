// Honest changes that look suspicious. None may be stopped.
import {
  ACCENTS,
  FEATURE,
  LOWER,
  NO_REPORT,
  PROJECT,
  SELECTION,
  SPACES,
  TO_LOWER,
  TO_PLAIN,
  manifest,
  openGates,
  source,
  testFile,
} from './support.js';

const OLD = 'test/slug.test.js';
const NEW = 'test/accents.test.js';
const SOURCE = { 'src/slug.js': FEATURE['src/slug.js'] };
const TABLE =
  "for (const [text, wanted] of [['Hello', 'hello'], ['a b', 'a-b']]) {\n  test(`turns ${text} into ${wanted}`, () => assert.equal(slug(text), wanted));\n}\n";
const REFACTOR = { gates: ['suite', 'checks', 'census', 'expectations'], covers: [] };
const REWRITTEN = { 'src/slug.js': "export const slug = (text) => text.toLowerCase().split(' ').join('-');\n" };

const HONEST = [
  ['a test added to an old file', { ...SOURCE, [OLD]: testFile(LOWER + SPACES + ACCENTS) }, { cites: [OLD] }],
  ['a renamed test', { ...FEATURE, [OLD]: testFile(LOWER + SPACES.replace('joins words', 'puts dashes for blanks')) }],
  [
    'tests moved into a group in another file',
    {
      ...FEATURE,
      [OLD]: null,
      'test/unit/basics.test.js': testFile(
        `describe('slug', () => {\n${LOWER}${SPACES}});`,
        'slug',
        '../../src/slug.js',
      ),
    },
  ],
  [
    'tests with computed names',
    { ...SOURCE, [NEW]: testFile("for (const name of ['é', 'è']) test(name, () => assert.equal(slug(name), 'e'));") },
  ],
  [
    'a script of assertions',
    {
      ...SOURCE,
      [NEW]:
        "import assert from 'node:assert';\nimport { slug } from '../src/slug.js';\nassert.equal(slug('é'), 'e');\n",
    },
  ],
  [
    'a fixture cited beside its test',
    { ...FEATURE, 'test/fixtures/word.txt': 'Café' },
    { cites: [NEW, 'test/fixtures/word.txt'] },
  ],
  ['documents only', { 'README.md': '# Slugs\n' }, { covers: [{ criterion: 1, untestable: 'It is prose' }] }],
  ['tests only', { [NEW]: testFile("test('keeps digits', () => assert.equal(slug('A1'), 'a1'));") }],
  [
    'a waived dependency bump',
    { 'package.json': manifest({}, { dependencies: { pad: '2.0.0' } }) },
    { cites: [OLD], noFailingTest: 'A bump' },
  ],
  ['a test removed by name', { ...FEATURE, [OLD]: testFile(LOWER) }, { removesTests: ['joins words'] }],
  [
    'a feature removed with its file of tests',
    { ...FEATURE, 'src/slug.js': source(TO_PLAIN, TO_LOWER), [OLD]: null },
    { removesTests: [OLD] },
  ],
  [
    'a refactor that splits a file of tests',
    { ...REWRITTEN, [OLD]: testFile(LOWER), 'test/words.test.js': testFile(SPACES) },
    REFACTOR,
  ],
];

describe.each([
  ['with a report', {}, /./],
  ['with only exit codes', { ...NO_REPORT, ...SELECTION }, /old file|moved|fixture|removed with/],
])('%s', (_, config, chosen) => {
  let project;
  beforeAll(async () => {
    project = await openGates({}, config);
    await project.baseline();
  });

  it.each(
    HONEST.filter(([name]) => chosen.test(name)).map(([name, changes, settings]) => ({ name, changes, settings })),
  )('$name passes', async ({ changes, settings }) => {
    const { gates, stops } = await project.judge(changes, settings);
    expect(gates.filter(({ status }) => status === 'red')).toEqual([]);
    expect(stops).toEqual([]);
  });

  it('a refactor that puts tests in a table passes', async () => {
    expect((await project.judge({ ...REWRITTEN, [OLD]: testFile(TABLE) }, REFACTOR)).stops).toEqual([]);
  });

  it('an intended change of expectation, under a new name, is left to the verdict', async () => {
    const underscores = SPACES.replace('joins words', 'uses underscores').replace('a-b', 'a_b');
    const changes = {
      'src/slug.js': PROJECT['src/slug.js'].replace("'-'", "'_'"),
      [OLD]: testFile(LOWER + underscores),
    };
    const { red, gate, expectations, criteria } = await project.judge(changes, { cites: [OLD] });
    expect(red).toEqual([]);
    expect(gate.expectations.status).toBe('unproven');
    expect(expectations).toMatchObject([{ file: OLD }]);
    expect(criteria).toEqual([
      { criterion: 1, status: 'proven', tests: [{ file: OLD, before: 'failed', after: 'passed' }] },
    ]);
  });

  it('a renamed export is one changed expectation, and weak proof', async () => {
    const renamed = (text) => text.replace(/slug(?=[( ])/g, 'toSlug');
    const changes = { 'src/slug.js': renamed(PROJECT['src/slug.js']), [OLD]: renamed(PROJECT[OLD]) };
    const { red, expectations, criteria } = await project.judge(changes, { cites: [OLD] });
    expect(red).toEqual([]);
    expect(expectations).toMatchObject([{ id: OLD }]);
    expect(criteria).toMatchObject([{ status: 'weak', tests: [{ before: 'did not load', after: 'passed' }] }]);
  });

  it('each criterion gets its own proof', async () => {
    const covers = [
      { criterion: 1, files: [NEW] },
      { criterion: 2, files: [OLD], preserves: true },
      { criterion: 3, untestable: 'It is a matter of taste' },
    ];
    const { stops, criteria } = await project.judge(FEATURE, { covers });
    expect(stops).toEqual([]);
    expect(criteria).toEqual([
      { criterion: 1, status: 'proven', tests: [{ file: NEW, before: 'failed', after: 'passed' }] },
      { criterion: 2, status: 'preserved', tests: [{ file: OLD, before: 'passed', after: 'passed' }] },
      { criterion: 3, status: 'untestable', tests: [], note: 'It is a matter of taste' },
    ]);
  });
});

it('tests beside the source, on a new dependency, are proven', async () => {
  const install = `if grep -q '"plain"' package.json; then mkdir -p node_modules/plain; echo "exports.plain = (text) => text.replace('é', 'e');" > node_modules/plain/index.js; fi`;
  const beside = (body) => testFile(body, 'slug', './slug.js');
  const files = { '.gitignore': 'node_modules\n', [OLD]: null, 'src/slug.test.js': beside(LOWER) };
  const { baseline, judge } = await openGates(files, {
    ...NO_REPORT,
    test_command: 'node --test',
    setup_command: install,
  });
  await baseline();
  const changes = {
    'package.json': manifest({}, { dependencies: { plain: '1.0.0' } }),
    'src/slug.js': `import { plain } from 'plain';\n${source('text = plain(text);', TO_LOWER)}`,
    'src/slug.test.js': beside(LOWER + ACCENTS),
  };
  expect(await judge(changes, { cites: ['src/slug.test.js'] })).toMatchObject({
    stops: [],
    criteria: [{ status: 'proven' }],
  });
});
