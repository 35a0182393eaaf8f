// A person's machine in a temporary folder: a home with a secret, an engine's home, a checkout and one tree to work in.
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { awaitJob, jobFiles, startJob } from '../../../src/platform/jobs/index.js';
import { sandboxOf, sandboxSchema } from '../../../src/platform/sandbox/settings.js';
import { jobPlace } from '../jobs/jobs.js';

export function put(path: string, text: string, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
}

const servers: ReturnType<typeof createServer>[] = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

/** Answers with `text`, on loopback or on a Unix socket. */
export async function serve(text: string, path?: string) {
  const server = createServer((_request, reply) => reply.end(text));
  servers.push(server);
  await once(path ? server.listen(path) : server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(server, { port: (server.address() as AddressInfo).port });
}

/** A script that prints `NAME: OUTPUT` for each command that succeeds, and `NAME: no` for the others. */
export const probes = (commands: Record<string, string>) =>
  Object.entries(commands)
    .map(([name, command]) => `said=$( (${command}) 2>/dev/null) || said=no; echo "${name}: $said"`)
    .join('\n');

export const answersIn = (text: string) =>
  Object.fromEntries([...text.matchAll(/^(\w+): (.*)$/gm)].map(([, name, said]) => [name, said]));

export function scene(settings: object = {}) {
  const { root, path } = jobPlace();
  const [home, checkout] = [path('user'), path('checkout')];
  const engineHome = join(home, '.local/state/storyrun');
  const tree = join(engineHome, 'tree');
  put(join(tree, 'file'), 'work');
  put(join(home, '.ssh/key'), 'key');
  put(join(engineHome, 'env.json'), 'env');
  put(join(checkout, '.env'), 'dotenv');
  const shell: Record<string, string> = { PATH: process.env.PATH!, HOME: home, TOKEN: 'token' };
  const sandbox = {
    settings: sandboxOf({ sandbox: sandboxSchema.parse({ kind: 'bubblewrap', ...settings }) })!,
    ...{ shell, engineHome, checkout, home: join(engineHome, 'scratch') },
    ...{ writable: [tree], readable: [] as string[], variables: [], hosts: [] as string[] },
  };
  let jobs = 0;
  async function start(script: string, more: object = {}) {
    const dir = path(`${++jobs}.job`);
    await startJob(dir, { argv: ['sh', '-c', script], cwd: tree, env: shell, timeoutMs: 100_000, sandbox, ...more });
    const read = (file: 'stdoutFile' | 'stderrFile') => readFileSync(jobFiles(dir)[file], 'utf8');
    const ended = async () => ({ ...(await awaitJob(dir)), stdout: read('stdoutFile'), stderr: read('stderrFile') });
    return { dir, ended };
  }
  const run = async (script: string, more?: object) => (await start(script, more)).ended();
  /** The answers with the sandbox, and as a control, without. */
  const both = async (commands: Record<string, string>) => ({
    inside: answersIn((await run(probes(commands))).stdout),
    outside: answersIn((await run(probes(commands), { sandbox: undefined })).stdout),
  });
  return { root, path, home, checkout, engineHome, tree, shell, sandbox, start, run, both };
}
