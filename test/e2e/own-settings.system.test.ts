import { useHome } from '../support/project.js';
import { writeFiles } from '../support/repo.js';

const home = useHome();
const LOCAL = '.harness/config.local.yaml';

it('gives turns the flags and the local config, keeps the flags on resume, and delivers neither', async () => {
  const shell = 'echo "$STORYRUN_MODEL $STORYRUN_EFFORT $STORYRUN_MAX_COST_USD"';
  const stops = { shell, blocked: 'Ask.' };
  const project = home.project({
    config: { pipeline: 'quick', model: 'dear', proof_budget_seconds: 0 },
    turns: { implementer: [stops, { shell }], tester: [stops, { shell }], verifier: { shell } },
  });
  writeFiles(project.root, { [LOCAL]: 'model: mine\nmax_turn_cost_usd: 3\n' });

  const first = await project.cli('run', 'story-001', '--effort', 'low');
  expect(first.exitCode).toBe(2);
  expect(first.stderr).toContain(`effort: low (from --effort); model: mine, max_turn_cost_usd: 3 (from ${LOCAL})`);
  expect((await project.cli('run', 'story-001', '--model', 'cheap')).stderr).toContain('model: cheap (from --model)');
  writeFiles(project.root, { [LOCAL]: 'model: mine\nmax_turn_cost_usd: 4\n' });
  await project.cli('resume', 'story-001');
  expect((await project.cli('wait', 'story-001')).exitCode).toBe(0);

  expect(project.calls().map(({ shell: [{ stdout }] }) => stdout.trim())).toEqual([
    'mine low 3',
    'cheap low 3',
    'cheap low 3',
    'cheap low 4',
    'cheap low 4',
  ]);
  expect(project.git('status', '--porcelain')).toBe('');
  const delivered = project.git('ls-tree', '-r', '--name-only', 'story/story-001');
  expect([delivered.includes('.harness/config.yaml'), delivered.includes(LOCAL)]).toEqual([true, false]);
});
