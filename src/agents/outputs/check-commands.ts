// Runs `check_commands` from inside a turn, for `storyrun check`. The engine trusts nothing of this, and runs them itself
// in the clean clone when the turn has ended.
import { execa } from 'execa';
import { Git } from '../../platform/git/command.js';
import { clip, listPaths, oneLine, printable } from '../../platform/text.js';
import type { Stage } from '../../project/pipelines/schema.js';
import { faultyFilesIn, isAtFault } from '../../project/stories/blame.js';
import type { Scope } from '../../project/stories/scope.js';
import type { WorktreeFindings } from './check-worktree.js';

const SHOWN_LINES = 30;

/** What a writing stage's own check needs to run the project's checks, and to tell whose fault a failure is. */
export interface CommandCheckInput {
  /** `wasLeft` is as in `CheckFault`. */
  commands: { command: string; wasLeft: boolean }[];
  stage: string;
  scope: Scope;
  writers: Stage[];
  timeoutMs: number;
}

export async function checkCommands(
  { commands, stage, scope, writers, timeoutMs }: CommandCheckInput,
  projectDir: string,
): Promise<WorktreeFindings> {
  const found: WorktreeFindings = { faults: [], notes: [] };
  for (const { command, wasLeft } of commands) {
    const options = { cwd: projectDir, timeout: timeoutMs, stdin: 'ignore', all: true, reject: false } as const;
    const { failed, timedOut, all = '' } = await execa('/bin/sh', ['-c', command], options);
    if (!failed) continue;

    // Without a list of the files, the fault is placed by when the check began to fail.
    const listed = await Git.at(projectDir)
      .records(['ls-files', '-z', '--cached', '--others', '--exclude-standard'])
      .catch(() => []);
    const files = faultyFilesIn(all, listed);
    const what = `The check \`${oneLine(command, 80)}\` ${timedOut ? 'does not finish' : 'fails'}`;
    if (isAtFault(stage, { files, wasLeft }, scope, writers))
      found.faults.push([`${what}.`, ...endOf(all)].join('\n  '));
    else
      found.notes.push(
        `${what}${files.length > 0 ? ` in ${listPaths(files)}` : ''}. That is for another stage to fix.`,
      );
  }
  return found;
}

const endOf = (output: string): string[] =>
  printable(output)
    .split('\n')
    .filter((line) => line.trim())
    .slice(-SHOWN_LINES)
    .map((line) => clip(line, 300));
