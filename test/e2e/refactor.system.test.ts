import { useHome } from '../support/project.js';
import { SAMPLE_FILES, testFile } from '../support/sample.js';

const home = useHome();
const SPLIT = {
  'src/words.js': 'export const words = (text) => text.split(/\\s+/);\n',
  'src/slug.js': `import { words } from './words.js';\nexport const slug = (title) => words(title.toLowerCase()).join('-');\n`,
};
const ADDED = { 'test/case.test.js': testFile('capitals are lowered', `assert.equal(slug('A'), 'a')`) };

async function refactor(write: Record<string, string | null>) {
  const project = home.project({
    config: { max_retries: 0 },
    story: { pipeline: 'refactor', acceptance_criteria: ['Splitting into words has a module of its own'] },
    turns: { implementer: { write: { ...SPLIT, ...write } } },
  });
  const { json } = await project.cli('run', 'story-001', '--json');
  return { project, status: json.status };
}

it('delivers a refactoring that moves one test and adds another, with no tester', async () => {
  const { project, status } = await refactor({
    'test/slug.test.js': null,
    'test/joining.test.js': SAMPLE_FILES['test/slug.test.js'],
    ...ADDED,
  });
  expect(status).toBe('completed');
  expect(project.stages()).toEqual(['implementer', 'documenter', 'inspector', 'verifier']);
  expect(project.git('ls-tree', '--name-only', 'story/story-001:test')).toBe('case.test.js\njoining.test.js');
});

it.each([
  ['census', { 'test/slug.test.js': SAMPLE_FILES['test/slug.test.js'].replace('\ntest(', '\ntest.skip('), ...ADDED }],
  [
    'expectations',
    {
      'src/slug.js': SPLIT['src/slug.js'].replace("'-'", "'_'"),
      'test/slug.test.js': SAMPLE_FILES['test/slug.test.js'].replace('hello-world', 'hello_world'),
    },
  ],
])('stops one that the %s gate objects to, though the verifier passes it', async (gate, write) => {
  const { project, status } = await refactor(write);
  expect(status).toBe('escalated');
  expect(project.state().guidance.issues.map(({ location }) => location)).toEqual([`the ${gate} gate`]);
});
