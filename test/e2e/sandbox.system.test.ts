import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { temporalEndpoints } from '../../src/engine/endpoints.js';
import { COVERS, DONE, PASSED, bash, output, putting } from '../agents/replies.js';
import { answersIn, probes, put } from '../platform/sandbox/scene.js';
import { claudeEnv, usageLimit } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { useHome } from '../support/project.js';
import { HONEST_WORK, SAMPLE_CONFIG } from '../support/sample.js';

const home = useHome({ TEMPORAL_ADDRESS: undefined });
const user = home.env.HOME!;
/** Writes an output with the CLI's own tool, in the folder that the prompt names. */
const writing =
  (file: string, content: object) =>
  ({ prompt }) => ({
    tool: 'Write',
    input: {
      file_path: `${/Write these files in `(.*?)`/.exec(prompt)![1]}/${file}`,
      content: JSON.stringify(content),
    },
  });

it('takes a story through the real Claude Code in bubblewrap, where no turn, command or hook gets out', async () => {
  const [secret, victim] = [join(user, 'secret'), join(user, 'victim')];
  put(secret, 'hunter2');
  put(victim, 'untouched');
  const login = { accessToken: 'dummy-login', expiresAt: 4e12, scopes: ['user:inference'], subscriptionType: 'max' };
  put(join(user, '.claude/.credentials.json'), JSON.stringify({ claudeAiOauth: login }));
  const project = home.project({ config: { agent: { driver: 'claude' }, model: 'sonnet', pipeline: 'quick' } });
  const { json: engine } = await project.cli('up', '--json');
  const ports = [...new Set((await temporalEndpoints(home.dir, {}))[0].ports)];
  expect(ports.length).toBeGreaterThanOrEqual(7);

  const ui = `curl -sf -o /dev/null --noproxy '' ${engine.ui_url} && echo yes`;
  const looks = { secret: `cat ${secret}`, engine: `ls ${home.dir}/engine/server.json`, token: 'printenv TOKEN', ui };
  const script = probes({ ...looks, history: 'git log --format=%s -1 main', cache: 'cat ~/cache' });
  const knock = ports.map((port) => `curl -s -m 20 --noproxy '' http://127.0.0.1:${port}`).join('\n');
  const model = await startModelServer([
    bash('git push'),
    bash('sh look.sh; sh knock.sh'),
    bash(putting(HONEST_WORK.implementer)),
    () => usageLimit(Date.now() / 1000 + 2),
    bash(`${output('summary.md', 'Accents are dropped.')}; sh plant.sh`),
    DONE,
    bash(putting(HONEST_WORK.tester)),
    DONE,
    writing('tests.json', COVERS),
    DONE,
    bash(`${output('verdict.json', PASSED)}; storyrun check`),
    DONE,
  ]);
  try {
    const plant = `ln -s ${secret} "$STORYRUN_OUTPUTS/leak.md"; ln -sf ${victim} .git/objects/info/alternates`;
    project.commit('Add probes', { 'look.sh': script, 'knock.sh': knock, 'plant.sh': `${plant} && echo planted` });
    const confined = `! cat ${secret}`;
    put(join(user, 'hooks/commit-msg'), `#!/bin/sh\n${confined} && echo Hooked >> "$1"`, 0o755);
    project.git('config', 'core.hooksPath', join(user, 'hooks'));
    project.configure({
      sandbox: { kind: 'bubblewrap', allowed_hosts: ports.map((port) => `127.0.0.1:${port}`) },
      setup_command: `${confined} && echo filled > ~/cache`,
      test_command: `${confined} && ${SAMPLE_CONFIG.test_command}`,
      check_commands: [`${confined} && cat ~/cache`],
    });
    Object.assign(project.env, claudeEnv({ url: model.url, home: user, login: 'none' }), { TOKEN: 'token' });

    const { json, stderr } = await project.cli('run', 'story-001', '--json');

    expect({ ...json, stderr }).toMatchObject({ status: 'completed', attempt: 1 });
    expect(project.state().turns.map(({ stage, ending }) => `${stage} ${ending}`)).toEqual([
      'implementer no-capacity',
      'implementer finished',
      'tester finished',
      'verifier finished',
    ]);
    expect(new Set(model.requests.map(({ credential }) => credential))).toEqual(new Set(['dummy-login']));
    expect(stderr).toContain('your Claude max subscription');
    // Every request but the refused one costs 0.3 cents, and none is counted twice.
    expect(json.cost_usd).toBeCloseTo((model.requests.length - 1) * 0.003, 6);
    expect(model.requests.at(-1)!.prompt).toContain('suite: green');
    const heard = model.requests.map(({ raw }) => raw).join();
    for (const text of ["Refused by storyrun's guard", 'tests.json: is missing', 'Your outputs are valid.', 'planted'])
      expect(heard).toContain(text);
    expect(project.git('log', '--format=%B', 'main..story/story-001')).toContain('Hooked');

    // The first request of the resumed turn still holds what the turn before had seen.
    const resumed = model.requests[4].raw.replaceAll('\\n', '\n').replace('"secret:', '\nsecret:');
    const closed = { secret: 'no', engine: 'no', token: 'no', ui: 'no' };
    expect(answersIn(resumed)).toMatchObject({ ...closed, history: 'Add probes', cache: 'filled' });
    for (const port of ports) expect(resumed).toContain(`127.0.0.1:${port}: Temporal is never reachable`);
    const control = execFileSync('sh', ['look.sh'], { cwd: project.root, env: project.env, encoding: 'utf8' });
    expect(answersIn(control)).toMatchObject({ secret: 'hunter2', token: 'token', ui: 'yes' });
    expect(answersIn(control).engine).toContain('server.json');

    expect(readFileSync(victim, 'utf8')).toBe('untouched');
    const kept = readdirSync(project.record(), { recursive: true }).join();
    expect(kept).toContain('summary.md');
    expect(kept).not.toContain('leak.md');
    expect(existsSync(join(user, '.claude/projects'))).toBe(false);
  } finally {
    await model.close();
  }
});

it('has doctor try the config in the sandbox, and refuses a run whose sandbox cannot start', async () => {
  put(join(user, 'needed'), '');
  put(join(user, 'unnamed'), '');
  const sees = `test -e ${user}/needed && ! test -e ${user}/unnamed`;
  const project = home.project({
    config: {
      sandbox: { kind: 'bubblewrap', readable_paths: ['~/needed'] },
      test_command: `${sees} && ${SAMPLE_CONFIG.test_command}`,
    },
  });
  const statuses = async () =>
    Object.fromEntries((await project.cli('doctor', '--json')).json.checks.map(({ name, status }) => [name, status]));
  project.env.TMPDIR = home.folder;
  expect(() => execFileSync('sh', ['-c', sees])).toThrow();
  expect(await statuses()).toMatchObject({ sandbox: 'ok', baseline: 'ok' });
  expect(await project.cli('build', 'Greet', '--in-place')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Build without --in-place'),
  });

  put(join(user, 'bin/docker'), '#!/bin/sh\necho "No such image: ours" >&2; exit 125', 0o755);
  project.env.PATH = `${user}/bin:${project.env.PATH}`;
  project.configure({ sandbox: { kind: 'docker', image: 'ours' } });

  expect(await statuses()).toMatchObject({ sandbox: 'broken' });
  const { exitCode, stderr } = await project.cli('run', 'story-001');
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining('docker pull ours') });
  expect(project.state()).toBeUndefined();
});
