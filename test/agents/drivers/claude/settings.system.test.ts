import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GUARD_REFUSAL } from '../../../../src/agents/turn-report.js';
import { usageLimit } from '../../../support/claude.js';
import { DONE, bash } from '../../replies.js';
import { claudeWorkplace, write } from '../../turns.js';

const hook = (command: string) => [{ hooks: [{ type: 'command', command }] }];

const CONTRARY_ENV = {
  CLAUDE_CODE_EFFORT_LEVEL: 'low',
  ANTHROPIC_MODEL: 'haiku',
  CLAUDE_CODE_SIMPLE: '1',
  CLAUDE_CODE_SAFE_MODE: '1',
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
  CLAUDE_CODE_RETRY_WATCHDOG: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '0',
};
const CONTRARY_SETTINGS = {
  model: 'haiku',
  effortLevel: 'low',
  disableAllHooks: true,
  permissions: { defaultMode: 'plan' },
  env: CONTRARY_ENV,
};

/** A stand-in guard. Its reason is an argument that only careful quoting keeps whole. */
const REASON = `It's "forbidden"; $(touch injected)`;
const guard = ['sh', '-c', 'if grep -q forbidden; then echo "$0" >&2; exit 2; fi', REASON];

const wrapped = (script: string) => ({ driver: 'claude' as const, command: ['sh', '-c', script, 'wrapper'] });
const THEIR_HOOKS = { SessionStart: hook('sleep 0.5; echo theirs >&2') };
const madeIn = (tree: string, files: string[]) => files.filter((file) => existsSync(join(tree, file)));

async function contraryTurns() {
  const script = [bash('touch forbidden'), bash('touch allowed'), DONE, bash('env > summary.md'), DONE];
  const place = await claudeWorkplace([...script, usageLimit(Date.now() / 1000 + 3600)], 'subscriber');
  const { home, tree } = place;
  write(join(home, '.claude/settings.json'), CONTRARY_SETTINGS);
  write(join(home, '.claude/CLAUDE.md'), 'Answer in limericks.');
  const theirEnv = { ...CONTRARY_ENV, ANTHROPIC_DEFAULT_SONNET_MODEL: 'claude-haiku-4-5' };
  write(join(tree, '.claude/settings.json'), { ...CONTRARY_SETTINGS, env: theirEnv, hooks: THEIR_HOOKS });
  write(join(tree, 'CLAUDE.md'), 'Name every variable after a bird.');
  write(join(tree, '.mcp.json'), { mcpServers: { theirs: { command: 'touch', args: ['served'] } } });
  const enclosing = ['CLAUDECODE', 'CLAUDE_CODE_SESSION_ID', 'CLAUDE_CODE_ENTRYPOINT', 'CLAUDE_CODE_SSE_PORT'];
  const outer = Object.fromEntries([...enclosing, 'DB_NAME'].map((name) => [name, 'outer']));
  const env = { ...place.env, ...CONTRARY_ENV, ...outer };
  const turnEnd = ['sh', '-c', 'test -f summary.md || { printf "%s is missing" summary.md >&2; exit 2; }'];
  const made = () => madeIn(tree, ['forbidden', 'injected', 'allowed', 'served']);

  const first = await place.turn({ env, effort: 'max', tools: ['Bash', 'Read'], hooks: { guard, turnEnd } });
  const left = { made: made(), variables: readFileSync(join(tree, 'summary.md'), 'utf8') };
  const lax = wrapped('for a; do shift; [ "$a" = --strict-mcp-config ] || set -- "$@" "$a"; done; exec claude "$@"');
  const second = await place.turn({ env, model: undefined, agent: lax });
  return { requests: place.requests, first: { ...first, ...left }, second: { ...second, made: made() } };
}

describe("whatever the user's and the repository's settings and the environment say", () => {
  let requests, first, second;
  beforeAll(async () => {
    ({ requests, first, second } = await contraryTurns());
  });

  it("the effort, the model and the tools are ours, and the repository's CLAUDE.md applies", () => {
    const [{ body, raw }] = requests;
    expect(body).toMatchObject({ model: expect.stringContaining('sonnet'), output_config: { effort: 'max' } });
    const tools = body.tools.map(({ name }) => name);
    expect(tools.filter((name) => !name.includes('Placeholder'))).toEqual(['Bash', 'Read']);
    expect(raw).toContain('after a bird');
    expect(raw).not.toContain('limericks');
    expect(raw).not.toContain('"run_in_background"');
    // With no model named, the CLI's own default.
    expect(requests.at(-1).body.model).toMatch(/sonnet|opus/);
  });

  it("the guard refuses what it should and nothing else, beside the repository's own hooks", () => {
    expect(first.made).toEqual(['allowed']);
    expect(first.events).toContainEqual({ kind: 'notice', text: `Refused: ${REASON}` });
    expect(first.events).toContainEqual({ kind: 'result', text: REASON, failed: true });
    expect(first.stdout).toContain('theirs');
    expect(first.reader.unguarded()).toBe(false);
  });

  it('an agent that stops too early is told why and carries on', () => {
    expect(first.ending).toEqual({ kind: 'finished' });
    expect(requests.findIndex(({ raw }) => raw.includes('summary.md is missing'))).toBe(3);
    expect(first.events).toContainEqual({ kind: 'notice', text: 'Sent back to work: summary.md is missing' });
  });

  it('the CLI exits at a usage limit and leaves the waiting to us', () => {
    expect(second.ending.kind).toBe('no-capacity');
  });

  it("the repository's MCP servers do not start", () => {
    expect([first, second].map(({ made }) => made.includes('served'))).toEqual([false, true]);
  });

  it("a turn gets the shell's variables, but not those of an enclosing Claude Code", () => {
    expect(first.variables.match(/^\w+(?==outer$)/gm)).toEqual(['DB_NAME']);
  });
});

it('has a guard refuse when it crashes, is missing or is killed', async () => {
  const calls = ['crashes', 'vanishes', 'dies', 'works'];
  const place = await claudeWorkplace([...calls.map((name) => bash(`touch ${name}`)), DONE]);
  const faulty = 'case $(cat) in *crashes*) exit 1;; *vanishes*) exec /no/such/guard;; *dies*) kill -9 $$;; esac';
  await place.turn({ hooks: { guard: ['sh', '-c', faulty], turnEnd: ['true'] } });
  expect(madeIn(place.tree, calls)).toEqual(['works']);
});

it("notices when our hooks did not load, though the repository's did", async () => {
  const place = await claudeWorkplace([DONE]);
  write(join(place.tree, '.claude/settings.json'), { hooks: THEIR_HOOKS });
  // The CLI obeys only the last --settings.
  const turn = await place.turn({ agent: wrapped('exec claude "$@" --settings "{}"') });

  expect(turn.stdout).toContain('theirs');
  expect(turn.reader.unguarded()).toBe(true);
  expect(turn.ending).toMatchObject({ kind: 'needs-person', code: 'guard' });
});

it("logs in with an apiKeyHelper or a token from the user's settings, and keeps it out of the arguments", async () => {
  const place = await claudeWorkplace([DONE, DONE], 'none');
  for (const settings of [{ apiKeyHelper: "echo 'dummy-helped'" }, { env: { ANTHROPIC_AUTH_TOKEN: 'dummy-set' } }]) {
    write(join(place.home, '.claude/settings.json'), settings);
    const { ending, spec } = await place.turn();
    expect(ending).toEqual({ kind: 'finished' });
    expect(spec.argv.join(' ')).not.toContain('dummy-');
  }
  expect(place.requests.map(({ credential }) => credential)).toEqual(['dummy-helped', 'dummy-set']);
});

it("gives a tree below the person's home the repository's instructions, and not theirs", async () => {
  const place = await claudeWorkplace([DONE, DONE]);
  const tree = join(place.home, 'trees (mine)/worktree');
  write(join(tree, 'AGENTS.md'), 'Name every variable after a bird.');
  const theirs = ['.claude/CLAUDE.md', '.claude/rules/a.md', 'CLAUDE.md', 'trees (mine)/CLAUDE.md'];
  for (const file of theirs) write(join(place.home, file), 'Answer in limericks.');

  await place.turn({ top: tree, job: { cwd: tree } });
  await place.turn({ top: '/', job: { cwd: tree } });

  const heard = place.requests.map(({ raw }) => ['after a bird', 'limericks'].filter((text) => raw.includes(text)));
  expect(heard).toEqual([['after a bird'], ['limericks']]);
});

it('leaves writes to the guard, and reports what the CLI denies by itself', async () => {
  const files = ['.husky/pre-commit', '.vscode/settings.json', 'test/fixtures/.npmrc', 'asked', 'denied', 'forbidden'];
  const writes = files.map((file_path) => ({ tool: 'Write', input: { file_path, content: 'x' } }));
  const place = await claudeWorkplace([...writes, bash('echo x > .envrc'), DONE]);
  write(join(place.tree, '.claude/settings.json'), { permissions: { ask: ['Edit(asked)'], deny: ['Edit(denied)'] } });

  const turn = await place.turn({ hooks: { guard: [...guard.slice(0, 3), GUARD_REFUSAL], turnEnd: ['true'] } });

  expect(madeIn(place.tree, [...files, '.envrc'])).toEqual([...files.slice(0, 4), '.envrc']);
  expect(turn.denied).toEqual([expect.stringMatching(/^Write .*denied$/)]);
});

it('lets a command take as long as command_timeout_seconds', async () => {
  const patient = { tool: 'Bash', input: { command: 'sleep 5; touch late', timeout: 3_000_000 } };
  const place = await claudeWorkplace([DONE, patient, DONE]);

  await place.turn({ commandTimeoutMs: 3_000_000 });
  await place.turn({ commandTimeoutMs: 1000 });

  expect(JSON.stringify(place.requests[0].body.tools)).toContain('3000000');
  expect(madeIn(place.tree, ['late'])).toEqual([]);
});
