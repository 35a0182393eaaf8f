// The page's actions. Each runs the CLI's own command in the run's project, so its checks, its refusals and its notes
// are the same as in a terminal.
import { execa } from 'execa';
import { UserError } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { packagePath } from '../platform/package.js';
import type { Env } from '../platform/processes/variables.js';
import { describeIfMoved } from '../run/folder/project-key.js';
import { readEnv } from '../run/folder/store.js';
import { findProjectFolders } from '../run/handle/locate.js';
import { refuseOwnTurn, shellEnv } from '../run/handle/shell.js';
import type { RunState } from '../run/state/state.js';
import { hasEnded, holdOf } from '../run/state/status.js';
import { refusalOf } from '../run/transitions/refusals.js';
import type { ActionName, ActionResult, RunRow } from './api.js';
import { noteOf, readComments, removeComments } from './comments.js';

const COMMAND_MS = 600_000;

interface Action {
  /** Whether the page has a button for it. The command decides whether it is carried out. */
  isOffered(state: RunState, row: RunRow): boolean;
  args(state: RunState, text: string): string[];
}

const allows = (...request: Parameters<typeof refusalOf>): boolean => !refusalOf(...request);
const isWaiting = (state: RunState): boolean => allows(state, { type: 'approve' });
const isUnmerged = ({ completed, kind }: RunState, { outcome }: RunRow): boolean =>
  completed && kind !== 'task' && outcome !== 'merged' && outcome !== 'reverted';

/** A run in the pool goes by its workflow's id, since a local run may have the same name. */
const named = ({ pool, workflowId, id }: RunState): string[] => ['--', pool ? workflowId : id];

const ACTIONS: Record<ActionName, Action> = {
  up: { isOffered: (_, row) => row.needsEngine, args: () => ['up'] },
  approve: { isOffered: isWaiting, args: (state) => ['approve', ...named(state)] },
  change: { isOffered: isWaiting, args: (state, text) => ['approve', `--changes=${text}`, ...named(state)] },
  resume: {
    isOffered: (state) => Boolean(state.hold && state.hold.status !== 'queued') && allows(state, { type: 'resume' }),
    args: (state) => ['resume', ...named(state)],
  },
  skip: {
    isOffered: (state) => holdOf(state) !== null && allows(state, { type: 'resume', skip: true }),
    args: (state) => ['resume', '--skip', ...named(state)],
  },
  steer: {
    isOffered: (state) => !hasEnded(state) && !isWaiting(state) && state.build?.phase !== 'end',
    args: (state, text) => ['steer', ...named(state), text],
  },
  pause: {
    isOffered: (state, row) => !hasEnded(state) && !row.needsPerson && state.hold?.code !== 'paused',
    args: (state) => ['pause', ...named(state)],
  },
  interrupt: {
    isOffered: (state, row) => row.status === 'running' && state.hold?.code === 'paused' && !state.hold.urgent,
    args: (state) => ['pause', '--now', ...named(state)],
  },
  pr: { isOffered: isUnmerged, args: ({ id }) => ['pr', '--', id] },
  reopen: {
    isOffered: (state, row) => isUnmerged(state, row) && allows(state, { type: 'reopen' }),
    args: (state) => ['reopen', '--note=-', ...named(state)],
  },
  refresh: {
    isOffered: (state, row) => isUnmerged(state, row) && allows(state, { type: 'refresh' }),
    args: ({ id }) => ['refresh', '--detach', '--', id],
  },
  abort: {
    isOffered: (state) => allows(state, { type: 'abort-refresh' }),
    args: ({ id }) => ['refresh', '--abort', '--', id],
  },
  cancel: { isOffered: (state) => !hasEnded(state), args: (state) => ['cancel', ...named(state)] },
};

export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];

export const offeredActions = (state: RunState, row: RunRow): ActionName[] =>
  row.moved ? [] : ACTION_NAMES.filter((name) => ACTIONS[name].isOffered(state, row));

/** The command finds its run by folder and id, so the folder must still be that of the run's project. */
async function refuseOtherProject({ where, pool, workflowId }: RunState): Promise<void> {
  const moved = describeIfMoved(where);
  if (moved) throw new UserError(moved);
  if (pool || workflowId.startsWith(`${(await findProjectFolders(where.root)).key}/`)) return;
  throw new UserError(`${where.root} now holds another project.`, {
    next: "Run `storyrun status` in the folder of this run's project, and try again.",
  });
}

/**
 * A run keeps the environment that it has, since `ui` may have been started in a shell with another project's keys and
 * tools. A run that has ended has none left, and gets this shell's.
 */
async function envFor(home: Home, { where }: RunState): Promise<Env> {
  const own = await readEnv(where.dir);
  return { ...(Object.keys(own).length > 0 ? own : shellEnv()), PWD: where.root, STORYRUN_HOME: home.dir };
}

export async function act(home: Home, state: RunState, name: ActionName, text: string): Promise<ActionResult> {
  refuseOwnTurn(state.id);
  await refuseOtherProject(state);
  const isReopening = name === 'reopen';
  const { exitCode, stdout, stderr, shortMessage } = await execa(
    process.execPath,
    [packagePath('bin/storyrun.js'), ...ACTIONS[name].args(state, text)],
    {
      cwd: state.where.root,
      env: await envFor(home, state),
      extendEnv: false,
      input: isReopening ? noteOf(text, await readComments(home, state)) : '',
      timeout: COMMAND_MS,
      reject: false,
    },
  );
  // The other exit codes say where the run stands after a request that was taken.
  const isDone = exitCode !== undefined && exitCode !== 1;
  if (isDone && isReopening) await removeComments(home, state);
  const output = [stderr, stdout, exitCode === undefined ? shortMessage : ''];
  return { isDone, output: output.filter(Boolean).join('\n').trim() };
}
