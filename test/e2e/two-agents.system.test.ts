import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COVERS, DONE, PASSED, bash, output, putting } from '../agents/replies.js';
import { claudeEnv, usageLimit } from '../support/claude.js';
import { codexEnv, codexFolder, codexLimit, startCodexServer } from '../support/codex.js';
import { startModelServer } from '../support/model-server.js';
import { useHome } from '../support/project.js';
import { HONEST_WORK } from '../support/sample.js';
import { useTerminals } from '../support/terminal.js';

const home = useHome();
const openTerminal = useTerminals();
const servers: { close(): Promise<void> }[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

const takers = (project) =>
  project.state().turns.map(({ stage, by, ending }) => `${stage} ${by.driver}${by.fallback ? '*' : ''} ${ending}`);

/** Stands for the hours until a limit resets. */
function letResetsPass() {
  const folder = join(home.dir, 'accounts');
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    const account = JSON.parse(readFileSync(file, 'utf8'));
    writeFileSync(file, JSON.stringify({ ...account, out: account.out && { ...account.out, until: Date.now() } }));
  }
}

async function withCodex(project, script: Parameters<typeof startCodexServer>[0], options = {}) {
  const server = await startCodexServer(script);
  servers.push(server);
  const PATH = `${codexFolder}:${project.env.PATH}`;
  Object.assign(project.env, codexEnv({ url: server.url, home: home.env.HOME!, ...options }), { PATH });
  return server;
}

it('has Codex finish a turn of Claude Code, hand back, and judge', async () => {
  const claude = await startModelServer([
    bash(putting(HONEST_WORK.implementer)),
    usageLimit(Date.now() / 1000 + 7200),
    bash(`${putting(HONEST_WORK.tester)}\n${output('tests.json', COVERS)}`),
    DONE,
  ]);
  servers.push(claude);
  const project = home.project({
    config: {
      agent: { driver: 'claude' },
      model: 'sonnet',
      pipeline: 'quick',
      stages: { verifier: { agent: { driver: 'codex' } } },
      fallback_agent: { driver: 'codex', model: 'gpt-second' },
      throttle_seconds: 1,
    },
  });
  Object.assign(project.env, claudeEnv({ url: claude.url, home: home.env.HOME!, login: 'subscriber' }));
  const codex = await withCodex(project, [
    { shell: 'git push' },
    DONE,
    { shell: `${output('summary.md', 'Accents are dropped.')}; storyrun check` },
    () => (letResetsPass(), DONE),
    { shell: 'git status' },
    () => codexLimit(Math.ceil(Date.now() / 1000) + 1),
    { shell: output('verdict.json', PASSED) },
    DONE,
  ]);

  const { json, stderr } = await project.cli('run', 'story-001', '--json');

  expect(json).toMatchObject({ status: 'completed', attempt: 1 });
  expect(stderr).toContain('the subscription behind CLAUDE_CODE_OAUTH_TOKEN');
  expect(stderr).toContain('the provider scripted (dollars are estimated from its tokens)');
  expect(takers(project)).toEqual([
    'implementer claude no-capacity',
    'implementer codex* finished',
    'tester claude finished',
    'verifier codex no-capacity',
    'verifier codex finished',
  ]);
  expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');

  const [takeover] = codex.requests;
  expect(takeover.body.model).toBe('gpt-second');
  expect(takeover.raw).toMatch(/Another agent began this stage.*still in your working folder.*src\/slug\.js/);
  for (const text of ["Refused by storyrun's guard", 'summary.md: is missing', 'Your outputs are valid.'])
    expect(codex.requests[3].raw).toContain(text);
  expect(codex.requests[4].body.model).toMatch(/^gpt-6/);
  expect(codex.requests.at(-1)!.raw).toMatch(/git status.*Go on with your work as the verifier/);

  const report = (await project.cli('report', 'story-001')).stdout;
  expect(report).toMatch(/implementer \(.*then codex \(gpt-second\), the fallback\): /);
  expect(report).toMatch(/pipeline: .*about \\\$0\.0\d, with an estimate for 7\.0k tokens in, 700 out/);
  expect(project.state().turns[0].tokens).toEqual({ input: 1000, cached: 0, output: 100 });
  const logs = (await project.cli('logs', 'story-001')).stdout;
  expect(logs).toMatch(/Refused: .*guard[^]*Sent back to work[^]*Bash: git status/);
});

it('stops a Codex turn whose tokens reach the default cap', async () => {
  const project = home.project({ config: { agent: { driver: 'codex' }, usd_per_million_tokens: { output: 600_000 } } });
  await withCodex(project, [{ shell: 'true' }, { shell: 'sleep 200' }]);

  const { json } = await project.cli('run', 'story-001', '--json');

  expect(json).toMatchObject({ cost_estimated: true, cost_complete: false, reason: { code: 'max_run_cost_usd' } });
  expect(json.cost_usd).toBeCloseTo(120, 0);
  expect(takers(project)).toEqual(['implementer codex over-budget']);
});

it('refuses a fallback that is not logged in', async () => {
  const project = home.project({ config: { fallback_agent: { driver: 'codex' } } });
  await withCodex(project, [], { login: 'none' });
  expect(await project.cli('run', 'story-001')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('fallback_agent could not take over. Codex is not logged in.'),
  });
  expect(project.stages()).toEqual([]);
});

it('runs Codex under bubblewrap, with its login lent and its conversation kept over a pause', async () => {
  const project = home.project({ config: { agent: { driver: 'codex' }, sandbox: 'bubblewrap', throttle_seconds: 1 } });
  const user = join(home.folder, 'user');
  const look = `test -e ${user}/.codex/config.toml && echo OPEN $NODE_OPTIONS || echo CLOSED $NODE_OPTIONS`;
  project.env.NODE_OPTIONS = '--no-deprecation';
  const codex = await withCodex(
    project,
    [
      { shell: 'git push' },
      { shell: look },
      { status: 429, error: {} },
      { shell: output('blocked.json', { reason: 'Far enough.' }) },
      DONE,
    ],
    { home: user, login: 'chatgpt' },
  );
  expect(execFileSync('sh', ['-c', look], { env: project.env, encoding: 'utf8' })).toBe('OPEN --no-deprecation\n');
  const conversationsIn = (folder: string) =>
    readdirSync(folder, { recursive: true }).filter((path) => /rollout-.*jsonl$/.test(`${path}`));
  const before = conversationsIn(user);

  const { stderr } = await project.cli('run', 'story-001');

  expect({ stderr, turns: takers(project) }).toEqual({
    stderr: expect.stringContaining('Far enough.'),
    turns: ['implementer codex throttled', 'implementer codex finished'],
  });
  expect(codex.requests.map(({ headers }) => headers['chatgpt-account-id'])).toEqual(Array(5).fill('account-1'));
  expect((await project.cli('logs', 'story-001')).stdout).toMatch(/git may not push[^]*^ +CLOSED$/m);
  expect(conversationsIn(user)).toEqual(before);
  expect(conversationsIn(project.state().where.dir)).toHaveLength(1);
});

it('gives Codex the terminal for assist, with its role and the guard, whatever the repository sets', async () => {
  const project = home.project({
    config: { agent: { driver: 'codex' } },
    files: {
      '.codex/config.toml': '[features]\nhooks = false\n',
      '.harness/standards/a.md': `${'Keep it short. '.repeat(380)}Use tabs.\n${'Keep it plain. '.repeat(380)}`,
    },
  });
  const codex = await withCodex(
    project,
    [{ shell: 'touch src/new.js' }, { shell: 'touch .harness/stories/new.yaml' }, { text: 'Nothing is wrong.' }],
    { config: { projects: { [project.root]: { trust_level: 'trusted' } } } },
  );

  const terminal = openTerminal(project, 'assist', 'What is wrong?');
  await terminal.shows('Nothing is wrong.');
  await terminal.enter('/exit');

  expect(await terminal.exitCode()).toBe(0);
  for (const text of ['What is wrong?', 'There has been no run yet', 'Use tabs.', 'SKILL.md'])
    expect(codex.requests[0].raw).toContain(text);
  expect(['src/new.js', '.harness/stories/new.yaml'].map((path) => existsSync(join(project.root, path)))).toEqual([
    false,
    true,
  ]);
});

it('takes up an interview with Codex where the person left it', async () => {
  const project = home.project({ config: { stages: { interviewer: { agent: { driver: 'codex' } } } } });
  const codex = await withCodex(project, [{ text: 'Which accents?' }, { text: 'Then all of them.' }]);

  const first = openTerminal(project, 'plan', 'Slugs should drop accents', '--pipeline', 'story');
  await first.shows('Trust this folder?');
  first.press('Enter');
  await first.shows('Which accents?');
  await first.enter('/exit');
  await first.shows('What now?');
  first.close();

  const second = openTerminal(project, 'plan', '--resume');
  await second.shows('Which accents?');
  await second.enter('Every one');
  await second.shows('Then all of them.');
  expect(codex.requests[1].raw).toMatch(/Which accents\?.*Every one/);
});
