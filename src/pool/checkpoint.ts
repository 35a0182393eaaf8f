// A checkpoint is one commit that holds a signed manifest, the run's files, and the trees and commits that its state
// names.
import { STATE_FORMAT } from '../run/state/format.js';
import { lstat, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { UserError } from '../platform/errors.js';
import { orIfMissing, writeText } from '../platform/files/files.js';
import type { Git } from '../platform/git/command.js';
import { readBlob } from '../platform/git/store/trees.js';
import { digestOf } from '../platform/text.js';
import type { Signed } from '../run/handle/remote-requests.js';
import { sign, verifySigned } from '../run/handle/sign.js';
import { batchesDir } from '../run/limits/store.js';
import type { RunState } from '../run/state/state.js';
import { upgradeState } from '../run/state/upgrade.js';
import type { Masker } from './masked.js';
import { objectIdsIn, withPathsMoved } from './move.js';
import { leaseRef } from './names.js';

/** The period in which one worker holds a run. `epoch` goes up by one with each takeover. */
export interface Tenure {
  /** The host's task queue. */
  holder: string;
  epoch: number;
}

interface Manifest extends Tenure {
  format: 1;
  state: RunState;
  /** Each file's digest. */
  files: Record<string, string>;
}

export interface Checkpoint extends Manifest {
  commit: string;
}

const MANIFEST = 'checkpoint.json';
export const MAX_FILE_BYTES = 5_000_000;

// The files that a checkpoint holds. They are listed explicitly, since the environment and the jobs' folders must never
// leave the machine.
const checkpointFiles = ({
  where,
  plan,
  batch,
  workflowId,
}: RunState): Record<string, { folder: string; patterns: string[] }> => ({
  batches: {
    folder: batchesDir(join(where.dir, '../../..'), dirname(workflowId)),
    patterns: batch ? [`${batch}.json`] : [],
  },
  run: {
    folder: where.dir,
    patterns: [`plans/${plan}.json`, 'baseline.json', 'leftovers.json', 'left-out.json', 'steps/*/kept/*'],
  },
  record: {
    folder: where.record,
    patterns: [
      'events.{log,jsonl}',
      'report.{md,json}',
      'attempts/*',
      'patches/*',
      'turns/*/turn.json',
      'turns/*/outputs/*',
    ],
  },
});

async function filesOf(state: RunState): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  for (const [name, { folder, patterns }] of Object.entries(checkpointFiles(state))) {
    for (const path of await glob(patterns, { cwd: folder, followSymbolicLinks: false })) {
      // An agent chooses the names of its outputs, and git and its hosts refuse some names.
      if (!/^[\w ./+-]+$/.test(path)) continue;
      const stats = await orIfMissing(lstat(join(folder, path)), null);
      const content = stats && stats.size <= MAX_FILE_BYTES && (await orIfMissing(readFile(join(folder, path)), null));
      if (content) files.set(`${name}/${path}`, content);
    }
  }
  return files;
}

/** Makes the commit in the run's store, on top of the checkpoint before it. */
export async function writeCheckpoint(
  store: Git,
  key: string,
  own: RunState,
  { holder, epoch, previous }: Tenure & { previous: string | null },
  masked: Masker,
): Promise<string> {
  const input = `${objectIdsIn(own).join('\n')}\n`;
  const objects = await store.run(['cat-file', '--batch-check=%(objecttype) %(objectname)'], { input });
  const ids = { tree: new Set<string>(), commit: new Set<string>() };
  let json = JSON.stringify(own);
  for (const type of ['tree', 'commit'] as const) {
    for (const id of objects.match(new RegExp(`(?<=^${type} )\\w+$`, 'gm')) ?? []) {
      const sent = await masked(type, id);
      ids[type].add(sent);
      json = json.replaceAll(id, sent);
    }
  }
  const state = JSON.parse(json) as RunState;

  const files = await filesOf(state);
  const digests = Object.fromEntries([...files].map(([path, content]) => [path, digestOf(content)]));
  const manifest: Manifest = { format: 1, holder, epoch, state, files: digests };
  files.set(MANIFEST, Buffer.from(JSON.stringify(sign(key, 'checkpoint', manifest))));

  const data = (content: Buffer): (string | Buffer)[] => [`data ${content.length}\n`, content, '\n'];
  const parents = [...(previous ? [previous] : []), ...ids.commit];
  const stream = [
    'commit refs/storyrun/checkpoint\nmark :1\ncommitter storyrun <storyrun@localhost> now\n',
    ...data(Buffer.from(`${state.id}: revision ${state.revision}, on ${state.pool?.host}\n`)),
    ...parents.map((id, at) => `${at === 0 ? 'from' : 'merge'} ${id}\n`),
    'deleteall\n',
    ...[...ids.tree].map((id) => `M 040000 ${id} snapshots/${id}\n`),
    ...[...files].flatMap(([path, content]) => [`M 100644 inline ${path}\n`, ...data(content)]),
    // The ref exists only because fast-import needs one. It is reset at once, since a lock on it could outlive a crash.
    '\nget-mark :1\nreset refs/storyrun/checkpoint\n\n',
  ];
  return store.run(['fast-import', '--quiet', '--date-format=now'], {
    input: Buffer.concat(stream.map((part) => Buffer.from(part))),
  });
}

const untrusted = (workflowId: string, why: string): UserError =>
  new UserError(`The checkpoint at ${leaseRef(workflowId)} ${why}.`, {
    next: `Check that every machine has the same pool.key and storyrun. To start the story over: \`git push origin --delete ${leaseRef(workflowId)}\`.`,
  });

/** Reads the checkpoint that the clone last fetched, if there is one. Throws unless it was signed for this run. */
export async function readCheckpoint(git: Git, key: string, workflowId: string): Promise<Checkpoint | undefined> {
  const commit = await git.commitAt(leaseRef(workflowId));
  if (!commit) return undefined;
  const signed = await readBlob(git, commit, MANIFEST)
    .then((text): unknown => JSON.parse(String(text)))
    .catch((error: unknown) => (error instanceof SyntaxError ? undefined : Promise.reject(error)));
  const manifest = verifySigned<Manifest>(key, 'checkpoint', signed);
  if (!manifest) throw untrusted(workflowId, "is not signed with this worker's key");
  if (manifest.format !== 1 || manifest.state.format > STATE_FORMAT)
    throw untrusted(workflowId, 'is from a newer storyrun');
  if (manifest.state.workflowId !== workflowId) throw untrusted(workflowId, 'belongs to another run');
  return { ...manifest, state: upgradeState(manifest.state), commit };
}

/** Writes a checkpoint's files to the folders named by `moved`, which is the run's state on this worker. */
export async function unpackCheckpoint(git: Git, { commit, files, state }: Checkpoint, moved: RunState): Promise<void> {
  const places = checkpointFiles(moved);
  for (const [path, digest] of Object.entries(files)) {
    const content = await readBlob(git, commit, path);
    if (!content || digestOf(content) !== digest) throw untrusted(state.workflowId, `has a changed file, ${path}`);
    const [name = '', ...rest] = path.split('/');
    const text = path === 'run/baseline.json' ? withPathsMoved(String(content), state.where, moved.where) : content;
    await writeText(join(places[name]?.folder ?? moved.where.dir, ...rest), text, { mode: 0o600 });
  }
}

/**
 * Writes a checkpoint's plan, events and report into `record`, and returns its state. The signature is not checked, so
 * the result is for display only.
 */
export async function unpackRecord(git: Git, commit: string, record: string): Promise<RunState> {
  const state = stateIn(String(await readBlob(git, commit, MANIFEST)));
  if (!state) {
    throw new UserError(`${commit.slice(0, 12)} is no checkpoint that this storyrun can read.`, {
      next: 'Give every machine the same version of storyrun.',
    });
  }
  const sources = {
    'plan.json': `run/plans/${state.plan}.json`,
    ...Object.fromEntries(['events.jsonl', 'report.md', 'report.json'].map((name) => [name, `record/${name}`])),
  };
  for (const [name, path] of Object.entries(sources)) {
    const content = await readBlob(git, commit, path);
    if (content) await writeText(join(record, name), content, { fsync: false });
  }
  return state;
}

function stateIn(text: string): RunState | undefined {
  try {
    const { format, state } = JSON.parse((JSON.parse(text) as Signed).body) as Manifest;
    // These ids become git arguments and parts of paths, so they must be hexadecimal.
    const ids = [state.base, state.plan, state.tree, state.delivered, state.candidate?.commit];
    return format === 1 && state.format <= STATE_FORMAT && ids.every((id) => /^[0-9a-f]*$/.test(id ?? ''))
      ? upgradeState(state)
      : undefined;
  } catch {
    return undefined;
  }
}
