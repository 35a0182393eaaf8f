// A real Gitea on loopback, with an owner, a reviewer who may write, and a stranger. Run as a program, it only sees that
// Gitea is installed.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'storyrun', 'gitea');
const PROGRAMS = [join(prefix, 'bin', 'gitea'), 'gitea'];
const PASSWORD = 'dummy-password';

const works = (program) => spawnSync(program, ['--version']).status === 0;

function giteaProgram() {
  const found = PROGRAMS.find(works);
  if (found) return found;
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', 'gitea=1.25'];
  spawnSync('micromamba', args, { stdio: ['ignore', 2, 2] });
  if (!works(PROGRAMS[0])) throw new Error('The tests need Gitea 1.25, or micromamba to install it with.');
  return PROGRAMS[0];
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

// Lists have three entries a page, so that every test pages.
const settings = (folder, port) => `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 3
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[log]
LEVEL = Error
`;

export async function startGitea() {
  const [program, port] = [giteaProgram(), await freePort()];
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-gitea-')));
  const [config, url] = [join(folder, 'app.ini'), `http://127.0.0.1:${port}`];
  writeFileSync(config, settings(folder, port));
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder, USER: process.env.USER } };
  const run = (...args) => promisify(execFile)(program, ['--config', config, ...args], options);
  await run('migrate');
  const admin = ['--username', 'admin1', '--password', PASSWORD, '--email', 'admin@example.com', '--admin'];
  await run('admin', 'user', 'create', ...admin, '--must-change-password=false');
  const server = spawn(program, ['--config', config, 'web'], { ...options, stdio: 'ignore' });
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`Gitea exited with ${server.exitCode}.`);
    await sleep(100);
  }

  const caller = (authorization) => async (route, body) => {
    const [method, path] = route.split(' ');
    const headers = { authorization, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${route}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  };
  const withPassword = (name) => caller(`Basic ${btoa(`${name}:${PASSWORD}`)}`);

  /** Returns a function that calls the API as a new user, such as `owner('GET /user')`. */
  async function person(username) {
    const account = { username, password: PASSWORD, email: `${username}@example.com`, must_change_password: false };
    await withPassword('admin1')('POST /admin/users', account);
    const newToken = (name) => withPassword(username)(`POST /users/${username}/tokens`, { name, scopes: ['all'] });
    const token = (await newToken('tests')).sha1;
    return Object.assign(caller(`token ${token}`), {
      token,
      newToken: async (name) => (await newToken(name)).sha1,
      revoke: (name) => withPassword(username)(`DELETE /users/${username}/tokens/${name}`),
      remote: (repository) => `http://${username}:${token}@127.0.0.1:${port}/${repository}.git`,
    });
  }
  const [owner, reviewer, stranger] = [await person('owner'), await person('reviewer'), await person('stranger')];

  let repositories = 0;
  return {
    ...{ url, owner, reviewer, stranger },
    /** Makes an empty public repository of the owner's, and returns `owner/NAME`. */
    async repository() {
      const { full_name } = await owner('POST /user/repos', {
        name: `slugs-${++repositories}`,
        default_branch: 'main',
      });
      await owner(`PUT /repos/${full_name}/collaborators/reviewer`, { permission: 'write' });
      return full_name;
    },
    async stop() {
      if (server.kill('SIGKILL')) await once(server, 'exit');
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) giteaProgram();
