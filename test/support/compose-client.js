// Finds Docker Compose 2, which checks a file without an engine. Run as a program, it only sees that there is one.
import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'storyrun', 'docker-compose');
const CLIENTS = [['docker', 'compose'], ['docker-compose'], [join(prefix, 'bin', 'docker-compose')]];

function works([program, ...args]) {
  const { status, stdout } = spawnSync(program, [...args, 'version'], { encoding: 'utf8' });
  return status === 0 && /^Docker Compose version (?!v?1\.)/.test(stdout);
}

export function composeClient() {
  if (!CLIENTS.some(works)) {
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', 'docker-compose'];
    spawnSync('micromamba', args, { stdio: ['ignore', 2, 2] });
  }
  const client = CLIENTS.find(works);
  if (!client) throw new Error('The tests need Docker Compose 2.24 or later, or micromamba to install it with.');
  return client;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) composeClient();
