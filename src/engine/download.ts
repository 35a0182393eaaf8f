import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { causeOf } from '../platform/errors.js';
import { fetchAs } from '../platform/network/fetch.js';
import type { Progress } from './progress.js';

const RELEASES = 'https://github.com/temporalio/cli/releases/download';
const ARCHITECTURES: Record<string, string> = { x64: 'amd64', arm64: 'arm64' };

export function archiveName(version: string): string {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) throw new Error(`There is no build for ${process.arch}.`);
  return `temporal_cli_${version}_${process.platform}_${architecture}.tar.gz`;
}

async function get(env: NodeJS.ProcessEnv, url: string): Promise<Response> {
  const response = await fetchAs(env, url).catch((error: unknown) => {
    throw new Error(`Cannot fetch ${url} (${causeOf(error)}).`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  return response;
}

/** Gives the file's SHA-256. */
async function save(env: NodeJS.ProcessEnv, url: string, path: string, progress: Progress): Promise<string> {
  const response = await get(env, url);
  const meter = progress.meter(Number(response.headers.get('content-length')) || undefined);
  const hash = createHash('sha256');
  const file = await open(path, 'wx');
  try {
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      await file.appendFile(chunk);
      meter.add(chunk.length);
    }
  } catch (error) {
    throw new Error(`The download of ${url} broke off (${causeOf(error)}).`);
  } finally {
    meter.end();
    await file.close();
  }
  return hash.digest('hex');
}

/** Puts the release's binary in `folder` and gives its path. Nothing is unpacked before its checksum is verified. */
export async function downloadRelease(options: {
  version: string;
  folder: string;
  env: NodeJS.ProcessEnv;
  progress: Progress;
}): Promise<string> {
  const { version, folder, env, progress } = options;
  const release = `${(env.STORYRUN_TEMPORAL_MIRROR || RELEASES).replace(/\/+$/, '')}/v${version}`;
  const name = archiveName(version);
  const checksums = (await (await get(env, `${release}/checksums.txt`)).text()).split('\n');
  const expected = checksums.map((line) => line.trim().split(/\s+\*?/)).find(([, file]) => file === name)?.[0];
  if (!expected) throw new Error(`${release}/checksums.txt does not list ${name}.`);

  const actual = await save(env, `${release}/${name}`, join(folder, name), progress);
  if (actual !== expected.toLowerCase()) throw new Error(`The checksum of ${name} is ${actual}, not ${expected}.`);
  await execa('tar', ['-xzf', name, 'temporal'], { cwd: folder });
  return join(folder, 'temporal');
}
