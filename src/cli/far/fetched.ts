// A run of the pool, read from its checkpoint. The fetch goes to a temporary folder, so the person's repository gains nothing.
import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../core/errors.js';
import { leaseRef } from '../../core/pool/names.js';
import { writeText } from '../../host/files.js';
import { Git } from '../../host/git/command.js';
import { unpackRecord } from '../../host/pool/checkpoint.js';
import type { Range } from '../../host/runs/work.js';
import type { LocatedRun, Place } from '../runs/locate.js';
import type { Sighting } from './line.js';
import { askRemote, refsOn, type Remote } from './remote.js';

export interface Fetched extends LocatedRun {
  /** From the base to the last finished step. */
  work: Range;
}

/** With no `--refmap=`, the person's own refspecs could point a ref at objects that are about to go. */
const FETCH = [
  'fetch',
  '--quiet',
  '--refmap=',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];

export async function fetchRun(
  place: Place,
  remote: Remote,
  { id, workflowId, status, branch }: Pick<Sighting, 'id' | 'workflowId' | 'status' | 'branch'>,
): Promise<Fetched> {
  const { project } = place;
  const ref = leaseRef(workflowId);
  const commit = (await refsOn(project, remote, [ref])).get(ref);
  if (!commit) {
    throw new UserError(`${id} is ${status} in the pool, and has no checkpoint on ${remote.name} to read.`, {
      next:
        status === 'completed'
          ? `\`git fetch\` brings ${branch}, which holds its work.`
          : `A worker pushes the first when it takes the story. \`storyrun status ${id}\` says where it stands.`,
    });
  }
  const dir = await mkdtemp(join(tmpdir(), 'storyrun-fetched-'));
  // A closed pipe ends the command abruptly.
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }));
  const own = Git.at(project.top);
  await writeText(join(dir, 'objects/info/alternates'), `${await own.commonDir()}/objects\n`, { fsync: false });
  const git = own.with({ GIT_OBJECT_DIRECTORY: join(dir, 'objects') });
  // The lease may have moved on, but each checkpoint descends from the one before.
  await askRemote(git, remote, FETCH, [ref]);

  const record = join(dir, 'record');
  const state = await unpackRecord(git, commit, record);
  const where = { ...project, dir, record, worktree: join(dir, 'worktree') };
  const to = (state.completed ? state.candidate?.commit : state.tree) ?? state.base;
  return { ...place, state: { ...state, where }, recordOnly: true, work: { git, from: state.base, to } };
}
