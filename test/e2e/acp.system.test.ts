import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { COVERS, DONE, PASSED, output, putting } from '../agents/replies.js';
import { REAL_AGENTS, acpAgent } from '../support/acp-agents.js';
import { MCP_SERVER } from '../support/mcp-server.js';
import { useHome } from '../support/project.js';
import { HONEST_WORK } from '../support/sample.js';
import { useTerminals } from '../support/terminal.js';

const home = useHome();
const openTerminal = useTerminals();
const servers: { close(): Promise<void> }[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

const TOKEN = 'tickets-7f3a9c-token';
const takers = (project) => project.state().turns.map(({ stage, by, ending }) => `${stage} ${by.name} ${ending}`);
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.path, entry.name));

/** The sandbox reaches no host but the scripted model. */
const newProject = (config: object) =>
  home.project({ config: { pipeline: 'quick', sandbox: { allowed_hosts: [] }, probe_seconds: 1, ...config } });

async function withAgent(project, name, script) {
  const real = await acpAgent(name, script);
  servers.push(real);
  const { PATH, TMPDIR, ...env } = real.setUp(home.env.HOME!);
  Object.assign(project.env, env, { PATH: `${PATH.split(':')[0]}:${project.env.PATH}` });
  return real;
}

const implementing = { shell: `${putting(HONEST_WORK.implementer)}\n${output('summary.md', 'Accents are dropped.')}` };
const testing = { shell: `${putting(HONEST_WORK.tester)}\n${output('tests.json', COVERS)}` };
const judging = { shell: `${output('verdict.json', PASSED)}; storyrun check; printenv GEMINI_API_KEY` };

it.each(REAL_AGENTS)(
  'takes a story through %s in the sandbox, over a usage limit, with an MCP server',
  async (name) => {
    const PRIVATE_FILE = join(home.env.HOME!, '.gitconfig');
    const tickets = { command: ['node', MCP_SERVER], env: { TICKETS_TOKEN: '${TICKETS}', PRIVATE_FILE } };
    const project = newProject({ mcp_servers: { tickets }, env: { npm_config_offline: 'true' } });
    project.env.TICKETS = TOKEN;
    const { agent, requests } = await withAgent(project, name, [
      { mcp: 'near_ticket' },
      // OpenCode would sleep through the two hours by itself. It does not pass the time on, so the run probes.
      { limit: name === 'OpenCode' ? 7200 : 2 },
      { shell: 'git push' },
      ...(name === 'OpenCode' ? [] : [DONE]),
      ...[implementing, DONE, testing, DONE, judging, DONE],
    ]);
    project.configure({ agent });

    const { json, stderr } = await project.cli('run', 'story-001', '--json');

    expect({ ...json, stderr }).toMatchObject({
      status: 'completed',
      attempt: 1,
      stderr: expect.stringContaining(name),
    });
    expect(takers(project)).toEqual(
      ['implementer no-capacity', 'implementer finished', 'tester finished', 'verifier finished'].map((turn) =>
        turn.replace(' ', ` ${name} `),
      ),
    );
    expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');
    // The conversation went on after the pause.
    expect(requests[2]).toMatch(new RegExp(`Ticket 7 for ${TOKEN}. File hidden.*no capacity`));
    expect(existsSync(PRIVATE_FILE)).toBe(true);
    expect(requests.at(-1)).not.toContain('near_ticket');
    const logs = (await project.cli('logs', 'story-001')).stdout;
    expect(logs).toMatch(/Ticket 7 for \[masked TICKETS_TOKEN\][^]*git may not push/);
    expect(logs).toContain('Your outputs are valid.');
    if (name === 'Gemini CLI') expect(logs).toContain('[masked GEMINI_API_KEY]');
    expect(filesIn(project.record()).filter((file) => readFileSync(file, 'utf8').includes(TOKEN))).toEqual([]);
    const holdingTheStory = (files: string[]) =>
      files.filter((file) => readFileSync(file, 'utf8').includes('Accents are dropped.'));
    expect(holdingTheStory(filesIn(home.env.HOME!))).toEqual([]);
    expect(holdingTheStory(filesIn(join(project.state().where.dir, 'conversations')))).not.toEqual([]);
  },
);

it('hands over from one ACP agent to another at a long limit, after a server that did not start was fixed', async () => {
  const tickets = { command: ['node', MCP_SERVER], stages: ['verifier'] };
  const project = newProject({ mcp_servers: { tickets }, env: { npm_config_offline: 'true' } });
  const gemini = await withAgent(project, 'Gemini CLI', [implementing, { limit: 7200 }]);
  const other = await withAgent(project, 'OpenCode', [
    { shell: output('blocked.json', { reason: 'Far enough.' }) },
    DONE,
  ]);
  project.configure({ agent: gemini.agent, fallback_agent: other.agent });

  const stopped = await project.cli('run', 'story-001');
  expect(stopped.stdout + stopped.stderr).toMatch(
    /The MCP server tickets did not start[^]*The tickets server has no token/,
  );
  expect([stopped.exitCode, takers(project), gemini.requests]).toEqual([2, [], []]);

  project.configure({ mcp_servers: { tickets: { ...tickets, env: { TICKETS_TOKEN: TOKEN } } } });
  expect((await project.cli('run', 'story-001')).stderr).toContain('Far enough.');
  expect(takers(project)).toEqual(['implementer Gemini CLI no-capacity', 'implementer OpenCode finished']);
  expect(other.requests[0]).toContain('Another agent began this stage');
});

it('has doctor say what the agent lacks, and try each server', async () => {
  const command = ['node', MCP_SERVER];
  const project = newProject({
    mcp_servers: { good: { command, env: { TICKETS_TOKEN: TOKEN } }, bad: { command: ['no-such-server'] } },
  });
  project.configure({ agent: (await withAgent(project, 'Gemini CLI', [])).agent });

  const { checks } = (await project.cli('doctor', '--json')).json;

  expect(checks.filter(({ name }) => ['agent', 'sandbox', 'mcp'].includes(name))).toMatchObject([
    {
      status: 'ok',
      message: expect.stringContaining('Gemini CLI 0.'),
      evidence: expect.arrayContaining([expect.stringContaining('no choice of effort')]),
    },
    { name: 'sandbox', status: 'ok' },
    { status: 'ok', message: 'good starts, and has 1 tool.' },
    { status: 'broken', evidence: [expect.stringContaining('Cannot start no-such-server')] },
  ]);
});

it('holds a conversation on the terminal for assist', async () => {
  const project = newProject({});
  const { agent, requests } = await withAgent(project, 'Gemini CLI', [
    { text: 'Which run?' },
    { text: 'Nothing is wrong.' },
  ]);
  project.configure({ agent });

  const terminal = openTerminal(project, 'assist', 'What is wrong?');
  await terminal.shows('Which run?');
  await terminal.enter('The last one');
  await terminal.shows('Nothing is wrong.');
  await terminal.enter('/exit');

  expect(await terminal.exitCode()).toBe(0);
  expect(requests[1]).toMatch(/There has been no run yet.*What is wrong\?.*Which run\?.*The last one/);
});
