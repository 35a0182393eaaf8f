// Finds the `temporal` binary that holds the embedded server, or installs one for this user.
import { chmod, copyFile, link, mkdir, mkdtemp, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { UserError, messageOf } from '../platform/errors.js';
import { exists, listFolder, orIfMissing } from '../platform/files/files.js';
import { cacheDir, condaCreate, condaTools } from '../platform/processes/conda.js';
import { isAtLeast } from '../platform/versions.js';
import { downloadRelease } from './download.js';
import { quiet, type Progress } from './progress.js';
import type { ServerBinary } from './records.js';

export const CLI_VERSION = '1.7.0';
const OLDEST_SERVER = '1.31.0';
const ABANDONED_MS = 6 * 3_600_000;
const HOW_TO_INSTALL =
  `Install the Temporal CLI ${CLI_VERSION} or later (\`brew install temporal\`, or see https://docs.temporal.io/cli) ` +
  'and put it on PATH or name it in STORYRUN_TEMPORAL_BIN. Or set TEMPORAL_ADDRESS to use a server that is running.';

type Env = NodeJS.ProcessEnv;

export const cachedBinaryPath = (env: Env): string => join(cacheDir(env), `temporal-${CLI_VERSION}`, 'temporal');

/** Some builds call themselves 0.0.0-DEV, but all name the server inside. */
export async function serverVersion(path: string): Promise<string> {
  const options = { env: { PATH: '/usr/bin:/bin' }, extendEnv: false, timeout: 60_000, reject: false };
  const { failed, code, exitCode, stdout } = await execa(path, ['--version'], options);
  if (code === 'ENOENT') throw new Error(`${path} does not exist.`);
  if (failed) throw new Error(`${path} does not run (${code ?? exitCode ?? 'it was killed'}).`);
  const version = /\bServer (\d[\w.+-]*)/i.exec(stdout)?.[1];
  if (!version) throw new Error(`${path} is not the Temporal CLI: its --version names no server.`);
  return version;
}

async function requireRecent(path: string): Promise<ServerBinary> {
  const version = await serverVersion(path);
  if (isAtLeast(version, OLDEST_SERVER)) return { path, version };
  throw new Error(`${path} holds server ${version}, older than ${OLDEST_SERVER}.`);
}

async function named(name: string, env: Env): Promise<ServerBinary> {
  const path = resolve((await which(name, { path: env.PATH, nothrow: true })) ?? name);
  try {
    return { path, version: await serverVersion(path) };
  } catch (error) {
    throw new UserError(`STORYRUN_TEMPORAL_BIN: ${messageOf(error)}`, {
      next: 'Point it at the `temporal` binary, or unset it and storyrun will find or fetch one.',
    });
  }
}

/** Looks, and installs nothing. Adds to `problems` why a binary that it found will not do. */
export async function findServerBinary(env: Env = process.env, problems: string[] = []): Promise<ServerBinary | null> {
  if (env.STORYRUN_TEMPORAL_BIN) return named(env.STORYRUN_TEMPORAL_BIN, env);
  const cached = cachedBinaryPath(env);
  const onPath = (await which('temporal', { path: env.PATH, nothrow: true, all: true })) ?? [];
  for (const path of [...((await exists(cached)) ? [cached] : []), ...onPath]) {
    try {
      return await requireRecent(resolve(path));
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return null;
}

async function fromConda(tool: string, folder: string, env: Env): Promise<string> {
  const prefix = join(folder, 'env');
  await condaCreate(tool, prefix, `temporalio-cli=${CLI_VERSION}`, env);
  // The binary is statically linked, so it needs nothing else from its environment.
  const [installed, alone] = [await realpath(join(prefix, 'bin', 'temporal')), join(folder, 'temporal')];
  await link(installed, alone).catch(() => copyFile(installed, alone));
  return alone;
}

/** An install that was interrupted leaves hundreds of megabytes. */
async function removeAbandoned(cache: string): Promise<void> {
  for (const name of (await listFolder(cache)).filter((entry) => entry.includes('.partial-'))) {
    const changed = (await orIfMissing(stat(join(cache, name)), null))?.mtimeMs ?? 0;
    if (Date.now() - changed > ABANDONED_MS) await rm(join(cache, name), { recursive: true, force: true });
  }
}

/** The cache gets a binary that is whole and runs, or nothing, however many install at once. */
async function install(env: Env, fetchInto: (folder: string) => Promise<string>): Promise<ServerBinary> {
  const path = cachedBinaryPath(env);
  await mkdir(dirname(path), { recursive: true });
  await removeAbandoned(dirname(path));
  const folder = await mkdtemp(`${path}.partial-`);
  try {
    const fetched = await fetchInto(folder);
    await chmod(fetched, 0o755);
    const { version } = await requireRecent(fetched);
    await rename(fetched, path);
    return { path, version };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export async function provideServerBinary(env: Env = process.env, progress: Progress = quiet): Promise<ServerBinary> {
  const problems: string[] = [];
  const found = await findServerBinary(env, problems);
  if (found) return found;

  const sources = new Map<string, (folder: string) => Promise<string>>();
  for (const tool of condaTools(env))
    sources.set(`conda-forge, through ${basename(tool)}`, (folder) => fromConda(tool, folder, env));
  sources.set("Temporal's official release", (folder) =>
    downloadRelease({ version: CLI_VERSION, folder, env, progress }),
  );
  for (const [source, fetchInto] of sources) {
    progress.say(`Installing the Temporal server from ${source}. This happens once.`);
    try {
      return await install(env, fetchInto);
    } catch (error) {
      problems.push(`${source}: ${messageOf(error)}`);
    }
  }
  const tried = problems.map((problem) => `\n  ${problem}`).join('');
  throw new UserError(`storyrun needs the Temporal server and could not get it.${tried}`, { next: HOW_TO_INSTALL });
}
