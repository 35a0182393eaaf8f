import { useHome } from '../support/project.js';
import { sampleStory } from '../support/sample.js';

const home = useHome();
const criteria = sampleStory('a').acceptance_criteria;
const list = criteria.map((text, at) => `${at + 1}. ${text}`).join('\n');

it("runs a spec's folder as it stands, and keeps an agent's edit of it off the branch", async () => {
  const FOLDER = '.kiro/specs/drop-accents';
  const project = home.project({
    files: {
      [`${FOLDER}/requirements.md`]: `# Requirements Document\n\n#### Acceptance Criteria\n\n${list}\n`,
      [`${FOLDER}/tasks.md`]: '- [ ] 1. Normalise the title\n',
    },
    turns: { implementer: { shell: `echo '- [x] 1. Done' > ${FOLDER}/tasks.md` } },
  });
  expect((await project.cli('validate', FOLDER, '--json')).json).toMatchObject([
    { ok: true, story: { acceptance_criteria: criteria } },
  ]);
  expect(await project.cli('run', FOLDER, '--json')).toMatchObject({
    exitCode: 0,
    json: { id: 'drop-accents', status: 'completed' },
  });
  expect(project.calls('implementer')[0].prompt).toContain('Normalise the title');
  const changed = project.git('diff', '--name-only', 'main', 'story/drop-accents');
  expect(changed).toContain('src/slug.js');
  expect(changed).not.toMatch(/\.kiro|stories/);
  expect(project.git('status', '--porcelain')).toBe('');
  expect((await project.cli('report', `${FOLDER}/requirements.md`)).stdout).toMatch(/^# Drop accents/);
});

it('runs a story in Markdown with the others, and takes up an edit of it', async () => {
  const file = '.harness/stories/story-001.md';
  const text = `# Slugs drop accents\r\n\r\n## Acceptance criteria\r\n\r\n${list}\r\n`;
  const project = home.project({
    files: { '.harness/stories/story-001.yaml': null, [file]: text },
    turns: { implementer: [{ blocked: 'Which accents?' }] },
  });
  expect((await project.cli('run', '--all', '--json')).json).toMatchObject([{ id: 'story-001', status: 'escalated' }]);
  project.write({ [file]: text.replace('accents', 'accents\n\nAll of them.') });
  expect((await project.cli('resume', 'story-001')).stderr).toContain('story.description is "All of them."');
  expect(await project.cli('wait', 'story-001')).toMatchObject({ exitCode: 0 });
});
