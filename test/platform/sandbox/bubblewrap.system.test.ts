import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { checkLoginInSandbox } from '../../../src/agents/login-in-sandbox.js';
import { enclosureFor } from '../../../src/gates/trees/sandbox.js';
import { stopJob } from '../../../src/platform/jobs/index.js';
import { processTable } from '../../../src/platform/processes/processes.js';
import { checkSandbox } from '../../../src/platform/sandbox/check.js';
import { configSchema } from '../../../src/project/config/schema.js';
import { until, waitFor } from '../jobs/jobs.js';
import { put, scene, serve } from './scene.js';

const read = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);
const proxied = (url: string, flags = '') => `curl -sf --noproxy '' ${flags} ${url}`;

describe('files and variables', () => {
  it('shows the tree, the toolchains and what is named, and nothing else of the person', async () => {
    const { home, checkout, engineHome, shell, path, both } = scene({
      readable_paths: ['~/.local', '~/shared'],
      variables: ['NPM_*'],
    });
    put(join(home, 'shared/notes'), 'notes');
    put(path('elsewhere/file'), 'elsewhere');
    put(join(home, '.cargo/bin/tool'), '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"', 0o755);
    put(join(home, '.cargo/lib/data'), 'tool');
    put(join(home, '.cargo/credentials.toml'), 'crates');
    Object.assign(shell, { PATH: `${shell.PATH}:${home}/.cargo/bin:${home}:${checkout}`, NPM_TOKEN: 'npm' });
    await serve('daemon', path('daemon.sock'));
    const open = { tree: 'work', toolchain: 'tool', named: 'notes', variable: 'npm' };

    const { inside, outside } = await both({
      ...{ tree: 'cat file', toolchain: 'tool', named: 'cat ~/shared/notes', variable: 'printenv NPM_TOKEN' },
      key: 'cat ~/.ssh/key',
      beside: 'cat ~/.cargo/credentials.toml',
      engine: `cat ${engineHome}/env.json`,
      checkout: `cat ${checkout}/.env`,
      elsewhere: `cat ${path('elsewhere/file')}`,
      socket: `curl -sf --unix-socket ${path('daemon.sock')} http://localhost/`,
      token: 'printenv TOKEN',
      parent: `grep -ao 'TOKEN.\\{1,3\\}token' /proc/$$/environ /proc/$PPID/environ -h | head -1 | grep -o token`,
      test: `test -d /proc/${process.pid} && echo seen`,
    });

    const closed = { key: 'key', beside: 'crates', engine: 'env', checkout: 'dotenv', elsewhere: 'elsewhere' };
    const all = { ...closed, socket: 'daemon', token: 'token', parent: 'token', test: 'seen' };
    expect(outside).toEqual({ ...open, ...all });
    expect(inside).toEqual({ ...open, ...Object.fromEntries(Object.keys(all).map((name) => [name, 'no'])) });
  });

  it('lets writes reach the tree and a scratch home that lasts, and no other place', async () => {
    const { home, checkout, engineHome, tree, path, run } = scene({ readable_paths: ['~/shared'] });
    put(join(home, 'shared/notes'), 'notes');
    const places = [tree, home, join(home, 'shared'), checkout, engineHome, path('')];
    const script = places.map((place) => `echo new > ${place}/new`).join('\n');
    const written = () => places.filter((place) => existsSync(join(place, 'new')));

    await run(script);
    expect(written()).toEqual([tree]);
    expect((await run('cat ~/new')).stdout).toBe('new\n');

    await run(script, { sandbox: undefined });
    expect(written()).toEqual(places);
  });

  it('starts a program from a node_modules/.bin on PATH, and shows nothing beside its packages', async () => {
    const { home, shell, both } = scene();
    put(join(home, 'tools/node_modules/tool/cli'), '#!/bin/sh\necho tool', 0o755);
    put(join(home, 'tools/node_modules/.bin/other'), '');
    symlinkSync('../tool/cli', join(home, 'tools/node_modules/.bin/tool'));
    put(join(home, 'tools/.npmrc'), 'token');
    shell.PATH += `:${home}/tools/node_modules/.bin`;
    expect(await both({ tool: 'tool', beside: 'cat ~/tools/.npmrc' })).toEqual({
      inside: { tool: 'tool', beside: 'no' },
      outside: { tool: 'tool', beside: 'token' },
    });
  });

  it('points Maven and Gradle, which ignore HOME, to the scratch home', async () => {
    const { home, both } = scene();
    const asked = { gradle: 'printenv GRADLE_USER_HOME', maven: `printenv MAVEN_OPTS | grep -o 'user.home=[^ ]*'` };
    expect(await both(asked)).toEqual({
      inside: { gradle: `${home}/.gradle`, maven: `user.home=${home}` },
      outside: { gradle: 'no', maven: 'no' },
    });
  });

  it("is never given the person's checkout as its tree", () => {
    const config = configSchema.parse({ test_command: 'true', sandbox: 'bubblewrap' });
    const around = (worktreeTop: string) =>
      enclosureFor({ config, project: { top: '/checkout' }, runDir: '/run', workspace: { worktreeTop } }, 'worktree');

    expect(around('/run/worktree')!.writable).toEqual(['/run/worktree']);
    expect(() => around('/checkout')).toThrow('A build in place cannot have a sandbox');
  });

  it('mounts nothing through a link that an earlier job left in its home', async () => {
    const { home, checkout, run, sandbox } = scene();
    await run(`ln -s ${checkout} ~/shared`);
    put(join(home, 'shared/notes'), 'notes');
    sandbox.readable.push(join(home, 'shared/notes'));

    expect((await run('cat ~/shared/notes')).stdout).toBe('notes');
    expect(readdirSync(checkout)).toEqual(['.env']);
  });

  it("loads nothing that the job's variables name outside the sandbox", async () => {
    const { tree, checkout, shell, run } = scene();
    put(join(tree, 'hook.cjs'), `console.log(require('fs').existsSync('${checkout}/.env'))`);
    const env = { ...shell, NODE_OPTIONS: `--require ${tree}/hook.cjs` };

    expect((await run('node -e 0', { env })).stdout).toBe('false\n');
    expect((await run('node -e 0', { env, sandbox: undefined })).stdout).toBe('true\n');
  });

  it('lends a login, brings a renewal back in either direction, and keeps no copy', async () => {
    const { home, engineHome, tree, sandbox, start } = scene();
    const [login, dir] = [join(home, '.agent/login.json'), join(engineHome, 'conversation')];
    put(login, '{"token":1}');
    put(join(home, '.agent/history'), 'history');
    const agentFolder = { variable: 'AGENT', logins: [{ file: login }], files: { settings: 'settings' }, dir };
    const script = `cd $AGENT; cat login.json settings ~/.agent/history; echo '{"token":2}' > new; mv new login.json
      until grep -q 3 login.json; do sleep 0.05; done; echo '{}' > login.json; touch said ${tree}/done`;

    const job = await start(script, { sandbox: { ...sandbox, agentFolder } });
    await until(() => read(login) === '{"token":2}\n');
    put(login, '{"token":3}');

    expect((await job.ended()).stdout).toBe('{"token":1}settings');
    expect(read(login)).toBe('{"token":3}');
    expect(readdirSync(dir)).toEqual(['said']);
  });
});

describe('the network', () => {
  it("reaches this machine's ports only where they are named, and never Temporal's", async () => {
    const [model, other, temporal] = await Promise.all(['model', 'other', 'temporal'].map((text) => serve(text)));
    const { sandbox, shell, run, both } = scene({ allowed_hosts: ['*', `localhost:${temporal.port}`] });
    sandbox.hosts.push(`http://127.0.0.1:${model.port}/v1`);
    shell.TEMPORAL_ADDRESS = `127.0.0.1:${temporal.port}`;
    const ways = (name: string, url: string) => ({
      [name]: `curl -sf ${url}`,
      [`${name}Proxied`]: proxied(url),
      [`${name}Tunnelled`]: proxied(url, '--proxytunnel'),
    });
    const commands = {
      ...ways('model', `http://127.0.0.1:${model.port}`),
      ...ways('other', `http://127.0.0.1:${other.port}`),
      ...ways('otherByName', `http://localhost:${other.port}`),
      ...ways('temporal', `http://localhost:${temporal.port}`),
    };
    const served = (name: string) => /model|other|temporal/.exec(name)![0];
    const each = (answer) => Object.fromEntries(Object.keys(commands).map((name) => [name, answer(name)]));

    const { inside, outside } = await both(commands);

    expect(outside).toEqual(each(served));
    expect(inside).toEqual(each((name: string) => (served(name) === 'model' ? 'model' : 'no')));
    expect((await run(commands.otherTunnelled)).stderr).toContain(
      `no connection to 127.0.0.1:${other.port}: a private address has to be named`,
    );
  });

  it('has a loopback of its own, and refuses a host that is not listed', async () => {
    const taken = await serve('outside');
    const { run } = scene({ allowed_hosts: [] });
    const url = `http://127.0.0.1:${taken.port}`;
    const app = `node -e "http.createServer((_, r) => r.end('inside')).listen(${taken.port}, '127.0.0.1')"`;

    const { stdout, stderr } = await run(`${app} & until curl -sf ${url}; do sleep 0.05; done; ${proxied(url)}`);

    expect(stdout).toBe('inside');
    expect(stderr).toContain('it is not in sandbox.allowed_hosts');
  });
});

describe('endings', () => {
  it('passes on input, exit codes and a killing signal', async () => {
    const { path, run } = scene();
    put(path('prompt'), 'prompt');
    const stdinFile = path('prompt');
    expect(await run('cat; echo no > /dev/stderr; exit 75', { stdinFile })).toMatchObject({
      exitCode: 75,
      stdout: 'prompt',
      stderr: 'no\n',
    });
    expect(await run('kill -9 $$')).toMatchObject({ exitCode: null, signal: 'SIGKILL' });
    expect(await run('', { argv: ['no-such-program'] })).toMatchObject({
      exitCode: 127,
      stderr: expect.stringContaining('sandbox.readable_paths'),
    });
  });

  it('lets a stopped job have its last word, and leaves no process', async () => {
    const { tree, shell, start } = scene();
    const mark = randomUUID();
    const script = `trap 'echo spent; exit' INT; (trap '' INT TERM; setsid sleep 300 &); touch up; ${waitFor('never')}`;
    const job = await start(script, { env: { ...shell, MARK: mark } });
    await until(() => existsSync(join(tree, 'up')));
    expect(processTable.withEnv(mark).length).toBeGreaterThan(1);

    await stopJob(job.dir);

    expect(await job.ended()).toMatchObject({ ending: 'stopped', stdout: 'spent\n' });
    expect(processTable.withEnv(mark)).toEqual([]);
  });

  it('runs nothing when the sandbox does not start, and names the cure', async () => {
    const { path, shell, checkout, tree, run } = scene();
    const config = configSchema.parse({ test_command: 'true', sandbox: 'bubblewrap' });
    await expect(checkSandbox(config, shell, checkout)).resolves.toMatchObject({ kind: 'bubblewrap' });

    put(path('bin/bwrap'), '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1', 0o755);
    shell.PATH = `${path('bin')}:${shell.PATH}`;

    expect((await run('touch ran')).exitCode).toBe(126);
    expect(existsSync(join(tree, 'ran'))).toBe(false);
    await expect(checkSandbox(config, shell, checkout)).rejects.toMatchObject({
      message: expect.stringContaining('setting up uid map'),
      next: expect.stringMatching(/user namespaces.*`sandbox: none`/),
    });
    await expect(checkSandbox(config, { ...shell, PATH: checkout }, checkout)).rejects.toMatchObject({
      next: expect.stringContaining('Install bubblewrap'),
    });
  });
});

it('is installed from conda-forge where PATH has none', async () => {
  const { path, shell, checkout } = scene();
  const config = configSchema.parse({ test_command: 'true' });
  for (const name of ['git', 'cat', 'mkdir', 'cp'])
    put(path(`bin/${name}`), `#!/bin/sh\nexec ${which.sync(name)} "$@"`, 0o755);
  const install = `echo "$@" >> ${path('calls')}; mkdir -p "$4/bin"; cp ${which.sync('bwrap')} "$4/bin/"`;
  put(path('bin/micromamba'), `#!/bin/sh\n${install}`, 0o755);
  const said: string[] = [];
  const check = () =>
    checkSandbox(config, { ...shell, PATH: path('bin') }, checkout, { say: (line) => said.push(line) });

  await check();
  await check();

  expect(read(path('calls'))).toMatch(/^create .* --override-channels -c conda-forge bubblewrap\n$/);
  expect(said).toEqual([expect.stringContaining('Installing bubblewrap')]);
});

it("refuses an agent whose login is out of the sandbox's reach", async () => {
  const { home, path, shell, checkout } = scene();
  put(join(home, 'token'), '');
  put(path('bin/claude'), '#!/bin/sh\ncat ~/token', 0o755);
  const agent = { driver: 'claude', command: [path('bin/claude')] };
  const check = (sandbox) =>
    checkLoginInSandbox(agent, configSchema.parse({ test_command: 'true', sandbox }), shell, checkout);

  await expect(check('auto')).rejects.toThrow(/does not find its login: .*token/);
  await expect(check({ readable_paths: ['~/token'] })).resolves.toBeUndefined();
});
