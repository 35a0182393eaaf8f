import { until, useHome } from '../support/project.js';
import { testFile } from '../support/sample.js';

const home = useHome();
const FIRST = 'slug("Café") is "cafe"';
const ADDED = 'slug("Ünï") is "uni"';

/** Starts story-001, and does `edit` while its verifier is at work. */
async function editedMeanwhile(edit, before = (_project) => {}) {
  const project = home.project({ config: { pipeline: 'quick' }, turns: { verifier: [{ waitFor: 'edited' }] } });
  before(project);
  const running = project.start('run', 'story-001', '--json');
  await project.called('verifier');
  edit(project);
  project.release('edited');
  return { project, ...(await running.done) };
}

function commitCriterion(project) {
  project.story('story-001', { acceptance_criteria: [FIRST, ADDED] });
  project.commit('Ask for more');
}

it('does not complete a story that has gained a criterion, and judges that on resume', async () => {
  const { project, exitCode, json } = await editedMeanwhile(commitCriterion);
  expect([exitCode, json.reason]).toEqual([2, { code: 'story_changed', message: expect.stringContaining(ADDED) }]);

  expect((await project.cli('run', 'story-001')).exitCode).toBe(0);
  const { criteria } = (await project.cli('report', 'story-001', '--json')).json;
  expect(criteria).toMatchObject([{ text: FIRST }, { text: ADDED, met: true }]);
});

it('sees a criterion on the base while the checkout is elsewhere, until it is withdrawn', async () => {
  const { project, json } = await editedMeanwhile((project) => {
    commitCriterion(project);
    project.git('switch', '--quiet', '--create', 'older', 'HEAD~');
  });
  expect(json.reason.code).toBe('story_changed');
  expect((await project.cli('run', 'story-001')).stdout).toMatch(/never judged[^]*If main has another version/);
  project.git('branch', '--force', 'main', 'older');
  expect((await project.cli('run', 'story-001')).exitCode).toBe(0);
  expect(project.calls('verifier')).toHaveLength(1);
});

it('takes neither a new title nor a criterion that was edited out before the run for an addition', async () => {
  const { exitCode } = await editedMeanwhile(
    (project) => project.story('story-001', { story: { id: 'story-001', title: 'Another title' } }),
    (project) => (commitCriterion(project), project.story('story-001')),
  );
  expect(exitCode).toBe(0);
});

it('sees a criterion that was committed while the story waited for another', async () => {
  const project = home.project({
    config: { pipeline: 'quick' },
    story: { depends_on: ['first'] },
    stories: { first: {} },
    turns: {
      'first/implementer': { waitFor: 'edited' },
      'story-001/implementer': { write: { 'src/two.js': 'export const two = 2;\n' } },
      'story-001/tester': {
        write: {
          'test/two.test.js': `import { two } from '../src/two.js';\n${testFile('two', 'assert.equal(two, 2)')}`,
        },
        outputs: { 'tests.json': { covers: [{ criterion: 1, files: ['test/two.test.js'] }] } },
      },
    },
  });
  const running = project.start('run', 'first', 'story-001', '--json');
  await project.called('implementer');
  await until('story-001 to be queued', () => project.state()?.hold);
  commitCriterion(project);
  project.release('edited');
  expect((await running.done).json).toMatchObject([{ status: 'completed' }, { reason: { code: 'story_changed' } }]);
});
