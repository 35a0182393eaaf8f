import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { claudeNeeds } from '../../../src/agents/drivers/claude/needs.js';
import { writeText } from '../../../src/platform/files/files.js';
import { isPlainFileIn, staysIn } from '../../../src/platform/files/links.js';
import { sanitizeGitDir } from '../../../src/platform/git/workspace/git-dir.js';
import { stopJobsUnder } from '../../../src/platform/jobs/index.js';
import { bypassesProxy } from '../../../src/platform/network/proxy.js';
import { openTunnel } from '../../../src/platform/network/tunnel.js';
import { reachOfAddress } from '../../../src/platform/sandbox/addresses.js';
import { parseHost, reachOf } from '../../../src/platform/sandbox/hosts.js';
import { arrange } from '../../../src/platform/sandbox/mounts.js';
import { sandboxOf } from '../../../src/platform/sandbox/settings.js';
import { readConfig } from '../../../src/project/config/read.js';
import { jobPlace } from '../jobs/jobs.js';
import { put, serve } from './scene.js';

const read = (text: string) => readConfig(`test_command: npm test\nsandbox: ${text}\n`);

describe('the config', () => {
  it("is the platform's own sandbox unless it says none", () => {
    const unset = readConfig('test_command: npm test').value!;
    expect(['linux', 'darwin'].map((platform) => sandboxOf(unset, platform)?.kind)).toEqual(['bubblewrap', 'seatbelt']);
    expect(sandboxOf(read('{ variables: [A] }').value!, 'darwin')).toMatchObject({
      kind: 'seatbelt',
      variables: ['A'],
    });
    expect(sandboxOf(read('none').value!)).toBeUndefined();
  });

  it('takes a short form and a long one', () => {
    expect(sandboxOf(read('podman').value!)).toMatchObject({ kind: 'podman', allowed_hosts: ['*'] });
    const long = '{ kind: docker, image: "ours:1", allowed_hosts: ["*.npmjs.org", "localhost:5432"] }';
    expect(sandboxOf(read(long).value!)).toMatchObject({ allowed_hosts: ['*.npmjs.org', 'localhost:5432'] });
  });

  it.each([
    ['bublewrap', 'bubblewrap'],
    ['true', 'one of auto, bubblewrap, seatbelt, docker, podman, none'],
    ['{ image: ours }', 'take an image'],
    ['{ kind: docker, image: --privileged }', "an image's name"],
    ['{ kind: docker, allowed_hosts: [localhost] }', 'a port too'],
    ['{ kind: docker, allowed_hosts: ["a b"] }', 'expected a host'],
    ['{ kind: docker, readable_paths: [data] }', 'starts with / or ~/'],
    ['{ kind: docker, variables: ["A=1"] }', "a variable's name"],
  ])('refuses %s', (text, said) => {
    expect(read(text).errors.map(({ message }) => message)).toEqual([expect.stringContaining(said)]);
  });
});

describe('hosts', () => {
  it.each([
    ['*', 'example.com:443', 'public'],
    ['*:443', 'example.com:22', ''],
    ['*.example.com', 'a.example.com:443', 'public'],
    ['*.example.com', 'anexample.com:443', ''],
    ['Example.com.', 'example.com:443', 'public private'],
    ['https://gateway.test/v1', 'gateway.test:443', 'public private local'],
    ['https://gateway.test/v1', 'gateway.test:80', ''],
    ['127.0.0.1:80', '0x7f.1:80', 'public private local'],
    ['[::1]:80', '[0::1]:80', 'public private local'],
  ])('%s opens %s as: %s', (rule, target, reach) => {
    const { host, port } = parseHost(target)!;
    expect(reachOf([parseHost(rule)!], host, port!).join(' ')).toBe(reach);
  });

  it.each([
    ['local', '127.9.9.9 0.0.0.0 ::1 :: ::ffff:7f00:1'],
    ['private', '10.201.2.3 172.31.250.250 192.168.251.1 169.254.7.7 100.64.7.7 fd12::7 fe80::7 ::ffff:10.201.2.3'],
    ['public', '203.0.113.7 172.32.0.1 2001:db8::7 ::ffff:203.0.113.7'],
  ])('knows the %s addresses', (reach, addresses) => {
    expect(addresses.split(' ').filter((address) => reachOfAddress(address) !== reach)).toEqual([]);
  });

  it("tunnels through the person's own proxy, with its login", async () => {
    const proxy = await serve('');
    proxy.on('connect', ({ url, headers }, socket) => {
      const isKnown = headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}`;
      socket.end(isKnown ? `HTTP/1.1 200 OK\r\n\r\nto ${url}` : 'HTTP/1.1 407 Who\r\n\r\n');
    });
    const as = (login: string) => openTunnel(new URL(`http://${login}127.0.0.1:${proxy.port}`), 'model.test:443');

    expect(await text(await as('me:p%40ss@'))).toBe('to model.test:443');
    await expect(as('')).rejects.toThrow('407');
  });

  it('reads NO_PROXY', () => {
    const hosts = ['corp.test', 'git.corp.test', 'notcorp.test'];
    expect(hosts.map((host) => bypassesProxy('localhost, .corp.test', host))).toEqual([true, true, false]);
  });
});

it('covers a closed folder that a system folder would show, and opens the tree within it', () => {
  const [opt, tree] = [
    { source: '/opt', target: '/opt' },
    { source: '/opt/home/tree', target: '/opt/home/tree' },
  ];
  const wanted = [{ ...tree, writable: true }, opt, { source: '/opt/bin', target: '/opt/bin' }];
  expect(arrange(wanted, ['/opt/home', '/else'])).toEqual([opt, { target: '/opt/home' }, { ...tree, writable: true }]);
});

it("lets Claude Code have its account, and a cloud's credentials only when the model is there", () => {
  const { root: HOME, path } = jobPlace();
  put(path('.claude.json'), JSON.stringify({ primaryApiKey: 'dummy', projects: { '/private': {} } }));
  const needs = (env = {}) => claudeNeeds({ driver: 'claude' }, { HOME, ...env });

  expect(needs().folder!.files).toEqual({ '.claude.json': '{"primaryApiKey":"dummy"}' });
  expect(needs().variables).not.toContain('AWS_*');
  expect(needs({ CLAUDE_CODE_USE_BEDROCK: '1' }).variables).toContain('AWS_*');
});

describe('links that a job has left', () => {
  it('are told from files and folders', async () => {
    const { path } = jobPlace();
    for (const name of ['tree/own', 'outside/file']) put(path(name), '');
    symlinkSync(path('outside'), path('tree/out'));
    symlinkSync(path('outside/none'), path('tree/dangling'));
    const names = ['own', 'new/deep', 'out/file', 'out/new/deep', 'dangling'];
    const passing = async (test) =>
      (await Promise.all(names.map(async (name) => (await test(path('tree'), path(`tree/${name}`))) && name))).filter(
        Boolean,
      );

    expect(await passing(staysIn)).toEqual(['own', 'new/deep']);
    expect(await passing(isPlainFileIn)).toEqual(['own']);
  });

  it('are taken out of .git before the engine writes there', async () => {
    const { path } = jobPlace();
    put(path('victim'), 'untouched');
    put(path('.git/commondir'), path('other.git'));
    for (const name of ['hooks/keep', 'info/keep']) put(path(`.git/${name}`), '');
    for (const name of ['hooks/pre-commit', 'info/exclude']) symlinkSync(path('victim'), path(`.git/${name}`));
    await writeText(path('.git/info/exclude'), 'control');

    await sanitizeGitDir(path('.git'));
    await writeText(path('.git/info/exclude'), 'after');

    expect(readFileSync(path('victim'), 'utf8')).toBe('control');
    expect(['hooks/pre-commit', 'commondir'].map((name) => existsSync(path(`.git/${name}`)))).toEqual([true, false]);
  });

  it('make no job out of a folder in the outputs', async () => {
    const { path } = jobPlace();
    const jobs = ['steps/001/turn.job', 'steps/001/outputs/fake.job', 'scratch/home/fake.job'];
    for (const name of ['state.json', ...jobs.map((job) => `${job}/stdout`)]) put(path(`run/${name}`), '');

    await stopJobsUnder(path('run'));

    expect(jobs.filter((job) => existsSync(path(`run/${job}/stop`)))).toEqual([jobs[0]]);
  });
});
