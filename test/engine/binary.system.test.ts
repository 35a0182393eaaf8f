// Each `temporal` here is a script that only prints a version. The real one is started in test/e2e.
import { createHash } from 'node:crypto';
import { mkdir, readFile, readdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { CLI_VERSION, cachedBinaryPath, provideServerBinary } from '../../src/engine/binary.js';
import { archiveName } from '../../src/engine/download.js';
import { progressOn } from '../../src/engine/progress.js';
import { startProxy } from '../support/outer-proxy.js';
import { afterTest, cleanUp, scratch } from '../support/scratch.js';

afterEach(cleanUp);

const temporal = (version) => `#!/bin/sh\necho "temporal version 0.0.0-DEV (Server ${version}, UI 2.49.1)"\n`;

async function program(path, text) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { mode: 0o755 });
  return path;
}

/** A machine with an empty PATH, and a mirror of the release on loopback. */
async function setUp(fault?) {
  const dir = await scratch();
  await program(join(dir, 'release/temporal'), temporal('1.31.9'));
  const name = archiveName(CLI_VERSION);
  await execa('tar', ['-czf', name, 'temporal'], { cwd: join(dir, 'release') });
  const archive = await readFile(join(dir, 'release', name));
  const sum = createHash('sha256')
    .update(fault === 'checksum' ? 'other' : archive)
    .digest('hex');
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    if (request.url === `/v${CLI_VERSION}/checksums.txt` && fault !== 'missing') {
      response.end(`${'0'.repeat(64)}  other.zip\n${fault === 'unlisted' ? '' : `${sum}  ${name}\n`}`);
    } else if (request.url === `/v${CLI_VERSION}/${name}`) response.writeHead(302, { location: '/asset' }).end();
    else if (request.url !== '/asset') response.writeHead(404).end();
    else if (fault !== 'cut') response.writeHead(200, { 'content-length': archive.length }).end(archive);
    else
      response
        .writeHead(200, { 'content-length': archive.length })
        .write(archive.subarray(0, 20), () => response.destroy());
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  afterTest(async () => server.close().closeAllConnections());
  const env = {
    HOME: dir,
    PATH: join(dir, 'bin'),
    STORYRUN_TEMPORAL_MIRROR: `http://127.0.0.1:${server.address().port}/`,
  };
  return { dir, env, requests };
}

it('prefers the named binary, then the cached one, then the one on PATH', async () => {
  const { dir, env, requests } = await setUp();
  const onPath = await program(join(dir, 'bin/temporal'), temporal('1.31.1'));
  expect(await provideServerBinary(env)).toEqual({ path: onPath, version: '1.31.1' });
  const cached = await program(cachedBinaryPath(env), temporal('1.31.2'));
  expect(await provideServerBinary(env)).toEqual({ path: cached, version: '1.31.2' });
  const named = await program(join(dir, 'mine'), temporal('1.20.0'));
  expect(await provideServerBinary({ ...env, STORYRUN_TEMPORAL_BIN: named })).toEqual({
    path: named,
    version: '1.20.0',
  });
  expect(requests).toEqual([]);
});

it("asks the shell's proxy for the download, and says what that answered", async () => {
  const { env } = await setUp();
  const proxy = await startProxy();
  afterTest(async () => proxy.close());
  const far = { ...env, STORYRUN_TEMPORAL_MIRROR: 'https://mirror.invalid', https_proxy: proxy.address };
  await expect(provideServerBinary(far)).rejects.toThrow('your own proxy answered 403');
  expect(proxy.asked.map(({ host }) => host)).toEqual(['mirror.invalid:443']);
});

it('refuses a named binary that is missing or is another program', async () => {
  const { dir, env } = await setUp();
  const named = { ...env, STORYRUN_TEMPORAL_BIN: join(dir, 'mine') };
  await expect(provideServerBinary(named)).rejects.toThrow(/STORYRUN_TEMPORAL_BIN: .*mine does not exist/);
  await program(join(dir, 'mine'), '#!/bin/sh\necho hello\n');
  await expect(provideServerBinary(named)).rejects.toThrow(/is not the Temporal CLI/);
});

it('installs from conda-forge alone before it downloads', async () => {
  const { dir, env, requests } = await setUp();
  const mamba = `#!/bin/sh\necho "$@" > "$HOME/asked"\n/bin/mkdir -p "$4/bin"\n/bin/cp "$HOME/release/temporal" "$4/bin"\n`;
  await program(join(dir, 'bin/mamba'), mamba);
  expect(await provideServerBinary(env)).toEqual({ path: cachedBinaryPath(env), version: '1.31.9' });
  expect(await readFile(join(dir, 'asked'), 'utf8')).toMatch(
    /--override-channels -c conda-forge temporalio-cli=1\.7\.0/,
  );
  expect(requests).toEqual([]);
});

it('downloads the release once, with progress, past an old binary, a broken cache and a failing conda', async () => {
  const { dir, env, requests } = await setUp();
  await program(join(dir, 'bin/temporal'), temporal('1.22.0'));
  await program(join(dir, 'bin/conda'), '#!/bin/sh\nexit 1\n');
  await program(cachedBinaryPath(env), '#!/bin/sh\nexit 1\n');
  let shown = '';
  const found = await provideServerBinary(env, progressOn({ isTTY: true, write: (text) => (shown += text) }));
  expect(found).toEqual({ path: cachedBinaryPath(env), version: '1.31.9' });
  expect(shown).toMatch(/official release[^]*\r {2}\[#{30}\] .* MB\n$/);
  expect(await readdir(dirname(found.path))).toEqual(['temporal']);
  expect(await provideServerBinary(env)).toEqual(found);
  expect(requests).toHaveLength(3);
});

it('survives two installs at once', async () => {
  const { env } = await setUp();
  const [first, second] = await Promise.all([provideServerBinary(env), provideServerBinary(env)]);
  expect(first).toEqual(second);
});

it.each([
  ['checksum', /The checksum of temporal_cli_.* is \w{64}, not \w{64}/],
  ['unlisted', /does not list temporal_cli_/],
  ['missing', /checksums.txt answered 404/],
  ['cut', /broke off|Cannot fetch/],
])('keeps nothing and says how to install when the download fails: %s', async (fault, cause) => {
  const { env } = await setUp(fault);
  await expect(provideServerBinary(env)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringMatching(cause),
    next: expect.stringContaining('STORYRUN_TEMPORAL_BIN'),
  });
  expect(await readdir(dirname(cachedBinaryPath(env)))).toEqual([]);
});
