import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { claudeEnv } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { useHome } from '../support/project.js';

const home = useHome();
const model = await startModelServer([]);
afterAll(() => model.close());

/** All that a run makes. */
function traces(project) {
  const runs = join(home.dir, 'runs');
  return {
    refs: project.git('for-each-ref'),
    record: existsSync(join(project.root, '.harness/runs')),
    runs: existsSync(runs) ? readdirSync(runs) : [],
    calls: project.calls().length,
  };
}

const write = (files) => (project) => project.write(files);
const configure = (values) => (project) => project.configure(values);
const REPORT = { '.harness/history/story-001/report.md': 'Done.\n' };

it.each(
  [
    ['a story with a misspelt key', (p) => p.story('story-001', { scop: {} }), /story-001\.yaml:\d+.*scop.*scope/],
    ['a config with a misspelt key', configure({ max_retrys: 1 }), /config\.yaml:\d+.*max_retries/],
    ['an unknown pipeline', configure({ pipeline: 'stroy' }), /no pipeline "stroy".*story/],
    ['a bad pipeline', write({ '.harness/pipelines/story.yaml': 'stages: 3\n' }), /pipelines\/story\.yaml/],
    [
      'a missing agent',
      configure({ agent: { driver: 'command', command: ['no-such-agent'] } }),
      /no-such-agent was not/,
    ],
    [
      "one stage's missing CLI",
      configure({ stages: { verifier: { agent: { driver: 'claude', command: ['./no-claude'] } } } }),
      /Claude Code was not found/,
    ],
    [
      'a missing login',
      (p) => {
        p.configure({ agent: { driver: 'claude' } });
        Object.assign(p.env, claudeEnv({ url: model.url, home: p.env.HOME, login: 'none' }));
      },
      /not logged in[^]*auth login/,
    ],
    ['a run cap of zero', configure({ max_run_cost_usd: 0 }), /max_run_cost_usd is 0/],
    [
      'a turn cap of zero',
      configure({ stages: { tester: { max_turn_cost_usd: 0 } } }),
      /stages\.tester\.max_turn_cost/,
    ],
    ['a story whose report is on the base', (p) => p.commit('Merge', REPORT), /already completed: main holds/],
    [
      'a story whose report is on its branch',
      (p) => {
        p.git('switch', '--quiet', '--create', 'story/story-001');
        p.commit('Deliver', REPORT);
        p.git('switch', '--quiet', 'main');
      },
      /already completed: story\/story-001 holds/,
    ],
    ["somebody else's branch", (p) => p.git('branch', 'story/story-001'), /already exists[^]*git branch -m/],
    ['a branch in the way of the prefix', (p) => p.git('branch', 'story'), /while the branch story exists/],
    ['a prefix that git does not allow', configure({ branch_prefix: 'a b/' }), /branch_prefix/],
    [
      'a repository whose filter is not installed',
      (p) => {
        p.commit('Keep secrets', { '.gitattributes': '*.key filter=vault\n' });
        p.git('config', 'filter.vault.smudge', 'no-such-vault open');
        p.git('config', 'filter.vault.required', 'true');
      },
      /needs no-such-vault/,
    ],
    ['an unknown base', () => {}, /nowhere/, ['--base', 'nowhere']],
    ['a second story that does not exist', () => {}, /no story "story-01"[^]*story-001/, ['story-01']],
  ].map(([name, arrange, message, args = []]) => [name, { arrange, message, args }]),
)('refuses %s, and leaves no trace', async (_name, { arrange, message, args }) => {
  const project = home.project();
  arrange(project);
  const before = traces(project);
  const { exitCode, stdout, stderr } = await project.cli('run', 'story-001', '--json', ...args);
  expect(stderr).toMatch(message);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' });
  expect(traces(project)).toEqual(before);
});

it.each(['wait', 'resume', 'pause', 'cancel'])('`%s` refuses a story that has no run', async (verb) => {
  const { exitCode, stderr } = await home.project().cli(verb, 'story-001');
  expect(stderr).toMatch(/no run "story-001"[^]*storyrun run/);
  expect(exitCode).toBe(1);
});

it('leaves every one of those traces when nothing is wrong', async () => {
  const project = home.project({ turns: { implementer: { blocked: 'Far enough.' } } });
  const before = traces(project);
  expect(await project.cli('run', 'story-001')).toMatchObject({ exitCode: 2 });
  for (const [name, trace] of Object.entries(traces(project))) expect(trace).not.toEqual(before[name]);
});
