// Starts a round, as `reopen` and `refresh` would. That checks the agent's login with the
// environment of the shell that asked for following, so the worker has a command do it: `pr ID --round`.
import { execa } from 'execa';
import { packagePath } from '../platform/package.js';
import { oneLine } from '../platform/text.js';
import type { Round } from '../run/state/records.js';
import { nextRound } from '../run/state/rounds.js';
import type { Followed } from './view.js';

const START_MS = 300_000;

/** Returns why the round did not start, if it did not. */
export async function startRound(
  homeDir: string,
  { state, following }: Followed,
  round: Omit<Round, 'number'>,
): Promise<string | undefined> {
  const { failed, stdout, stderr } = await execa(
    process.execPath,
    [packagePath('bin/storyrun.js'), 'pr', state.id, '--round'],
    {
      cwd: state.where.root,
      env: { ...following.env, STORYRUN_HOME: homeDir },
      extendEnv: false,
      input: JSON.stringify({ ...round, number: nextRound(state) } satisfies Round),
      timeout: START_MS,
      reject: false,
    },
  );
  return failed ? oneLine(stdout || stderr || 'Its command failed.', 800) : undefined;
}
