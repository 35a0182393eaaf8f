import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DONE, bash, output, putting } from '../agents/replies.js';
import { claudeEnv } from '../support/claude.js';
import { reboot } from '../support/crash.js';
import { startModelServer } from '../support/model-server.js';
import { isAlive, until, useHome } from '../support/project.js';
import { HONEST_WORK } from '../support/sample.js';

const home = useHome();
const servers = [];
afterAll(() => Promise.all(servers.map((server) => server.close())));

const STALL = { text: 'Thinking', stall: true };
const IMPLEMENT = bash(putting(HONEST_WORK.implementer));
const EARLIER_CALL = /"type":"tool_use".*normalize/;
const SUMMARY = bash(output('summary.md', 'Accents are dropped.'));
const GIVE_UP = [bash(output('blocked.json', { reason: 'Far enough.' })), DONE];

async function onClaude(token: string, script, config = {}) {
  const model = await startModelServer(script);
  servers.push(model);
  const project = home.project({ config: { agent: { driver: 'claude' }, model: 'sonnet', ...config } });
  const env = claudeEnv({ url: model.url, home: home.env.HOME!, login: 'subscriber' });
  Object.assign(project.env, env, { CLAUDE_CODE_OAUTH_TOKEN: token });
  return { model, project, run: async () => (await project.cli('run', 'story-001', '--no-wait', '--json')).json };
}

it('resumes the conversation after a reboot, and starts anew, told what it finds, when that is gone', async () => {
  const pidFile = join(home.folder, 'leftover');
  const { model, project } = await onClaude('dummy-reboot', [
    IMPLEMENT,
    bash(`sh -c 'echo $$ > ${pidFile}; exec sleep 600' >/dev/null 2>&1 &`),
    STALL,
    STALL,
    ...GIVE_UP,
  ]);
  const conversations = join(home.env.HOME!, '.claude/projects');
  const isSaved = () =>
    existsSync(conversations) &&
    readdirSync(conversations, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.jsonl'))
      .some((name) => readFileSync(join(conversations, name), 'utf8').includes('normalize'));

  await project.cli('run', 'story-001', '--detach');
  await until('the third request', () => model.requests.length === 3 && isSaved() && existsSync(pidFile), 180_000);
  await reboot(home);
  const leftover = Number(readFileSync(pidFile, 'utf8'));
  expect(isAlive(leftover)).toBe(true);

  await project.cli('status');
  const resumed = await until('the turn to go on', () => model.requests[3], 180_000);
  expect(isAlive(leftover)).toBe(false);
  expect(resumed.prompt).toContain('the machine or the engine went down');
  expect(resumed.raw).toMatch(EARLIER_CALL);

  await reboot(home);
  rmSync(conversations, { recursive: true });
  const { json } = await project.cli('wait', 'story-001', '--json');
  expect(json).toMatchObject({ attempt: 1, reason: { code: 'blocked' }, cost_complete: false });
  expect(model.requests[4].prompt).toMatch(/its conversation is gone[^]*src\/slug\.js/);
  expect(model.requests[4].raw).not.toMatch(EARLIER_CALL);
  expect(project.state().turns.map(({ ending }) => ending)).toEqual([
    'interrupted',
    'interrupted',
    'conversation-gone',
    'finished',
  ]);
  expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');
});

const reset = Math.ceil(Date.now() / 1000) + 3600;
const USE = {
  ...{ status: 'allowed_warning', 'representative-claim': 'five_hour', reset: String(reset) },
  ...{ '5h-status': 'allowed_warning', '5h-utilization': '0.9', '5h-reset': String(reset) },
};
const headers = Object.fromEntries(
  Object.entries(USE).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
);

it('asks a person for credit, then keeps capacity_reserve between turns until it is waived', async () => {
  const message = 'Your credit balance is too low to access the Anthropic API.';
  const { model, project, run } = await onClaude(
    'dummy-reserve',
    [{ status: 400, error: { type: 'invalid_request_error', message } }, SUMMARY, { ...DONE, headers }, ...GIVE_UP],
    { capacity_reserve: 0.8, pipeline: 'quick' },
  );
  const reason = { code: 'credit', message: expect.stringContaining('Add credit') };
  expect(await run()).toMatchObject({ status: 'escalated', reason });
  expect(project.state().used).toMatchObject({ retries: 0, reruns: {} });

  const resumes_at = new Date(reset * 1000).toISOString();
  expect(await run()).toMatchObject({ status: 'paused', reason: { code: 'reserve' }, resumes_at });
  expect(project.state().turns.at(-1)).toMatchObject({ stage: 'implementer', accepted: true });
  expect(model.requests).toHaveLength(3);
  expect(await run()).toMatchObject({ stage: 'tester', attempt: 1, reason: { code: 'blocked' } });
});
