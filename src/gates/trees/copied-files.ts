// Copies `copy_files` and `build_state` from the user's checkout into a tree, and tells when a setup is out of date.
import { lstat, mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { glob, isDynamicPattern } from 'tinyglobby';
import { UserError } from '../../platform/errors.js';
import { orIfMissing } from '../../platform/files/files.js';
import { cleanPattern } from '../../platform/files/patterns.js';
import { digestOf } from '../../platform/text.js';
import { reportPath, type Config } from '../../project/config/schema.js';
import { isManifest } from '../../project/manifests.js';
import { mayFollow } from './sandbox.js';
import type { GateContext } from '../context.js';

/** Returns the paths that must never be committed with the work. */
export function excludedPaths(config: Config): string[] {
  return [reportPath(config) ?? [], config.copy_files, config.build_state].flat().map(cleanPattern);
}

export const isThere = async (path: string): Promise<boolean> => (await orIfMissing(lstat(path), null)) !== null;

async function inCheckout({ project }: Pick<GateContext, 'project'>, patterns: string[]): Promise<string[]> {
  const options = { dot: true, onlyFiles: false, expandDirectories: false, followSymbolicLinks: false };
  const ignore = ['**/.git', '**/node_modules/*/**'];
  const found: string[] = [];
  for (const pattern of patterns.map(cleanPattern)) {
    if (await isThere(join(project.root, pattern))) found.push(pattern);
    else if (isDynamicPattern(pattern)) found.push(...(await glob(pattern, { ...options, ignore, cwd: project.root })));
  }
  const paths = [...new Set(found.map(cleanPattern))].sort();
  return paths.filter((path) => !paths.some((folder) => path.startsWith(`${folder}/`)));
}

// Times are kept, so that a build tool sees the copy as older than the source that was just checked out.
async function copy(from: string, to: string): Promise<void> {
  await rm(to, { recursive: true, force: true });
  await mkdir(dirname(to), { recursive: true });
  const onWrite = process.platform === 'darwin' ? '-c' : '--reflink=auto';
  if (!(await execa('cp', ['-RPp', onWrite, from, to], { reject: false })).failed) return;
  await rm(to, { recursive: true, force: true });
  await execa('cp', ['-RPp', from, to]);
}

/** Copies `copy_files` and `build_state` into `dir`. Unless it is `fresh`, build state that is there already stays. */
export async function copyFromCheckout(context: GateContext, dir: string, fresh: boolean): Promise<string[]> {
  const files = await inCheckout(context, context.config.copy_files);
  const state = await inCheckout(context, context.config.build_state);
  for (const path of [...files, ...state]) {
    if (!fresh && state.includes(path) && (await isThere(join(dir, path)))) continue;
    if (!(await mayFollow(context, dirname(join(dir, path)))))
      throw new UserError(`${path} cannot be copied into ${dir}: a link on the way leads out of the sandbox.`, {
        next: 'Remove the link, and resume the run.',
      });
    await copy(join(context.project.root, path), join(dir, path));
  }
  return [...files, ...state];
}

async function contentOf(path: string): Promise<string[]> {
  const files = await orIfMissing(glob('**', { cwd: path, dot: true, absolute: true }), []);
  const read = (file: string): Promise<string> => readFile(file).then(digestOf, () => '');
  const digests = [await read(path)];
  for (const file of files.sort()) digests.push(await read(file));
  return digests;
}

/**
 * Returns a digest of all that a setup depends on, apart from the tree. Build state is too large to read, so its
 * modification time is used.
 */
export async function settingsDigest(context: GateContext): Promise<string> {
  const { setup_command, env, copy_files, build_state, sandbox } = context.config;
  const parts: unknown[] = [setup_command, env, sandbox];
  for (const path of await inCheckout(context, copy_files))
    parts.push(path, await contentOf(join(context.project.root, path)));
  for (const path of await inCheckout(context, build_state)) {
    parts.push(path, (await lstat(join(context.project.root, path))).mtimeMs);
  }
  return digestOf(JSON.stringify(parts));
}

/** Returns a digest that is equal for two trees that need the same dependencies. */
export async function setupDigest(context: GateContext, tree: string): Promise<string> {
  const manifests = context.config.setup_command ? await context.workspace.blobIds(tree, isManifest) : {};
  return digestOf(JSON.stringify([await settingsDigest(context), manifests]));
}
