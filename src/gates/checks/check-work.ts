// Runs `check_commands` on unfinished work, in the clean clone. A pass is cached by its tree, so the gate does not repeat
// it on the candidate.
import { digestOf, oneLine } from '../../platform/text.js';
import { baseFacts } from '../baseline/baseline.js';
import { makeCandidate } from '../commit/candidate.js';
import type { GateContext } from '../context.js';
import { commitOf } from '../trees/clone.js';
import { tryCheck } from '../trials/run-trial.js';
import { describeTrial, type Trial } from '../trials/trial.js';
import { faultyFilesOf } from './faulty-files.js';

export interface FailedCheck {
  command: string;
  /** One sentence on how it ended. */
  summary: string;
  /** The end of its output, and the file that holds all of it. */
  tail: string[];
  log?: string;
  /** The files in which it reports a fault. */
  files: string[];
}

/** A tree, and the commit that would be made of it. */
export interface Uncommitted {
  tree: string;
  parent: string;
  message: string;
}

/** The checks that can say something about a change. One that fails on the base cannot. */
export async function checksThatCount(context: GateContext, base: string): Promise<string[]> {
  const { redChecks } = await baseFacts(context, base);
  return context.config.check_commands.filter((command) => !redChecks.includes(command));
}

export async function tryCheckOn(context: GateContext, command: string, work: Uncommitted): Promise<Trial> {
  const { tree, parent, message } = work;
  const commit = await commitOf(context, `work-${tree}`, parent, async () => tree, message);
  const label = `check-${digestOf(`${tree} ${command}`).slice(0, 16)}`;
  return tryCheck(context, command, { label, commit, note: `Running \`${oneLine(command, 80)}\`` });
}

/** Returns the checks that fail through the work, and not through the base or the machine. */
export async function checkWork(context: GateContext, base: string, work: Uncommitted): Promise<FailedCheck[]> {
  const failed = await failuresOn(context, base, work, await checksThatCount(context, base));
  if (failed.length === 0 || !(await context.step.once('has-hooks', () => context.workspace.hasCommitHooks())))
    return failed;

  // A commit hook may format the files, and what it puts right is not worth a turn.
  const tree = await context.workspace.treeOf((await makeCandidate(context, work)).commit);
  if (tree === work.tree) return failed;
  const commands = failed.map(({ command }) => command);
  return failuresOn(context, base, { ...work, tree }, commands);
}

async function failuresOn(
  context: GateContext,
  base: string,
  work: Uncommitted,
  commands: string[],
): Promise<FailedCheck[]> {
  const failed: FailedCheck[] = [];
  for (const command of commands) {
    const trial = await tryCheckOn(context, command, work);
    if (trial.passed) continue;
    const files = await faultyFilesOf(context, work.tree, [trial]);
    const mayBeTheMachine = files.length === 0 || trial.fault !== undefined;
    if (!mayBeTheMachine || (await passesOnBase(context, base, command))) {
      const summary = describeTrial(`The check \`${oneLine(command, 80)}\``, trial);
      failed.push({ command, summary, tail: trial.tail, log: trial.log, files });
    }
    // Each further check would only repeat the setup.
    if (trial.fault === 'setup') break;
  }
  return failed;
}

async function passesOnBase(context: GateContext, base: string, command: string): Promise<boolean> {
  const label = `check-base-${digestOf(command).slice(0, 16)}`;
  const note = `Checking that \`${oneLine(command, 80)}\` still passes on the base`;
  return (await tryCheck(context, command, { label, commit: base, note, afresh: true })).passed;
}
