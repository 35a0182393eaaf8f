// Reads what the sections of a prompt show.
import { mkdir, readFile, stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { readOutput } from '../../agents/outputs/read.js';
import { exists, orIfMissing } from '../../platform/files/files.js';
import type { Workspace } from '../../platform/git/types.js';
import { pathMatcher } from '../../platform/files/patterns.js';
import type { Mask } from '../../platform/secrets/mask.js';
import type { Pipeline } from '../../project/pipelines/schema.js';
import { maskFile } from '../../run/folder/secrets.js';
import type { StrayRecord } from '../../run/state/records.js';
import { MAX_INLINE_DIFF_BYTES, type Diff } from './change.js';
import { CONVENTION_FILES } from './conventions.js';
import { MAX_OUTLINED_DOCUMENTS, type Documents } from './documents.js';
import type { EarlierOutput } from './earlier.js';
import { MAX_INLINE_PATCH_BYTES, type ShownStray } from './strays.js';

/** The outputs folder of a turn that was accepted. */
export interface EarlierTurn {
  stage: string;
  attempt: number;
  dir: string;
}

async function readIfShort(path: string, most: number): Promise<{ bytes: number; text?: string }> {
  const { size } = await stat(path);
  return { bytes: size, text: size <= most ? await readFile(path, 'utf8') : undefined };
}

export async function diffOf(workspace: Workspace, from: string, to: string, path: string, mask?: Mask): Promise<Diff> {
  const changes = await workspace.changes(from, to);
  if (changes.length === 0) return { changes, path, bytes: 0 };
  await mkdir(dirname(path), { recursive: true });
  await workspace.writeDiff(from, to, path);
  if (mask) await maskFile(mask, path);
  return { changes, path, ...(await readIfShort(path, MAX_INLINE_DIFF_BYTES)) };
}

/** The documents in `named` are expected to exist, and come first. `patterns` match them and any others. */
export async function documentsOf(
  workspace: Workspace,
  tree: string,
  named: string[],
  patterns: string[],
  mostOutlined = MAX_OUTLINED_DOCUMENTS,
): Promise<Documents> {
  const found = (await workspace.listFiles(tree)).filter(pathMatcher(patterns));
  const byName = named.map((pattern) => found.filter(pathMatcher([pattern])));
  const paths = [...new Set([...byName.flat(), ...found])];
  const prose = paths.filter((path) => /\.(md|mdx|markdown|rst|adoc|txt)$/i.test(path));
  const chosen = prose.slice(0, mostOutlined);
  const read = async (path: string): Promise<Documents['outlined'][number]> => ({
    path,
    text: (await workspace.readFile(tree, path))?.toString() ?? '',
  });
  return {
    outlined: await Promise.all(chosen.map(read)),
    others: paths.filter((path) => !chosen.includes(path)),
    missing: named.filter((_, index) => byName[index]?.length === 0),
  };
}

/** Paths from the project, nearest first. A package of a monorepo also keeps the conventions of the folders above it. */
export async function conventionsOf({
  worktreeDir,
  worktreeTop,
}: Pick<Workspace, 'worktreeDir' | 'worktreeTop'>): Promise<string[]> {
  const depth = relative(worktreeTop, worktreeDir).split('/').filter(Boolean).length;
  const found: string[] = [];
  for (let up = 0; up <= depth; up++)
    for (const path of CONVENTION_FILES.map((file) => '../'.repeat(up) + file))
      if (await exists(join(worktreeDir, path))) found.push(path);
  return found;
}

/** What each stage wrote last. Covers, notes and verdicts reach a prompt through the run's state. */
export async function earlierOutputs(
  turns: EarlierTurn[],
  pipeline: Pipeline,
  isStory: boolean,
): Promise<EarlierOutput[]> {
  const found: EarlierOutput[] = [];
  for (const { name, outputs } of pipeline.stages) {
    const own = turns.filter(({ stage }) => stage === name);
    for (const { file } of outputs.filter(({ schema }) => schema === 'text' || typeof schema === 'object')) {
      // A later summary of a story says only what is new.
      const isAddedTo = isStory && file === 'summary.md';
      for (const turn of own.filter((_, at) => at === own.length - 1 || (isAddedTo && at === 0))) {
        const path = join(turn.dir, file);
        const text = await readOutput(path);
        if (typeof text === 'string' && !found.some((one) => one.stage === name && one.text === text))
          found.push({ stage: name, attempt: turn.attempt, path, text });
      }
    }
  }
  return found;
}

export function withPatches(strays: StrayRecord[]): Promise<ShownStray[]> {
  return Promise.all(
    strays.map(async (stray) => {
      const patch = stray.patch ? await orIfMissing(readIfShort(stray.patch, MAX_INLINE_PATCH_BYTES), null) : null;
      return { ...stray, patchText: patch?.text };
    }),
  );
}
