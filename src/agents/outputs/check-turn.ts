import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../platform/errors.js';
import { GENERATED_FILE, generatedIn } from '../../platform/git/delivery/left-out-rules.js';
import { escapeControls, oneLine } from '../../platform/text.js';
import type { CommandCheckInput } from './check-commands.js';
import { checkWorktree, type WorktreeCheckInput, type WorktreeFindings } from './check-worktree.js';
import { BLOCKED_FILE, type TurnOutputs } from './check.js';
import { readOutput, readOutputs } from './read.js';
import type { RequiredOutputs } from './required.js';

/** The name of the reminder for notes. Notes are not errors, so the agent is told them only once. */
export const NOTES_REMINDER = 'notes';

/** The file that tells a turn's hook and `storyrun check` which outputs the turn must write. */
export interface RequiredOutputsFile extends RequiredOutputs {
  outputsDir: string;
  projectDir: string;
  /** Set for a stage that writes to the worktree. */
  worktree?: WorktreeCheckInput;
  /** Set for a stage whose work the project's checks are run on. */
  checks?: CommandCheckInput;
  /** The fails-before gate is red unless some test fails without the change. */
  needsFailingTest?: boolean;
}

interface TurnCheck {
  required: RequiredOutputsFile;
  outputs: TurnOutputs;
  /** What the agent must fix, in the outputs or in the worktree. */
  problems: string[];
  notes: string[];
  /** The problems and notes as a message for the agent. */
  answer: string;
}

type Findings = WorktreeFindings & { failure?: string };

const NOTHING: Findings = { faults: [], notes: [] };

/**
 * Checks a running turn as the engine would if the turn ended now.
 * The project's checks may take longer than a hook may, so they run only `withCommands`.
 */
export async function checkTurn(requiredFile: string, { withCommands = false } = {}): Promise<TurnCheck> {
  const required = JSON.parse(await readFile(requiredFile, 'utf8')) as RequiredOutputsFile;
  const outputs = await readOutputs(required, required.outputsDir, required.projectDir);
  const problems = outputs.kind === 'invalid' ? outputs.problems : [];
  if (required.terms?.attended) return { required, outputs, problems, notes: [], answer: answerInInterview(outputs) };

  const {
    faults,
    notes: onFiles,
    failure,
  } = outputs.kind === 'blocked' ? NOTHING : await findingsOn(required, requiredFile);
  const checks = withCommands && outputs.kind !== 'blocked' ? required.checks : undefined;
  const onCommands = checks
    ? await (await import('./check-commands.js')).checkCommands(checks, required.projectDir)
    : NOTHING;
  const notes = [...onFiles, ...notesOnCovers(required, outputs), ...onCommands.notes];
  const answer = [
    answerFor(outputs, required.outputsDir),
    ...listed('Your change cannot be delivered as it is. Put this right before you end your turn:', faults),
    ...listed('Your work will be sent back to you unless you fix this:', onCommands.faults),
    ...(checks && onCommands.faults.length + onCommands.notes.length === 0
      ? ["The project's checks pass. No test was run."]
      : []),
    ...listed('If the following is as you intend, there is nothing to do about it:', notes),
    ...(failure ? [`The worktree could not be checked, so the engine will do that after your turn: ${failure}`] : []),
  ].join('\n');
  return { required, outputs, problems: [...problems, ...faults, ...onCommands.faults], notes, answer };
}

const listed = (lead: string, items: string[]): string[] =>
  items.length > 0 ? [lead, ...items.map((item) => `- ${escapeControls(item)}`)] : [];

/**
 * Checks the worktree. If the check itself fails, that is a `failure` and not a note, since the agent cannot act on it.
 */
async function findingsOn({ worktree, outputsDir }: RequiredOutputsFile, requiredFile: string): Promise<Findings> {
  if (!worktree) return NOTHING;
  const generated = generatedIn(await readOutput(join(outputsDir, GENERATED_FILE)));
  // The file was written when the turn began, so its time is the turn's start.
  const { mtimeMs: since } = await stat(requiredFile);
  return checkWorktree(worktree, since, generated).catch((error: unknown) => ({
    ...NOTHING,
    failure: oneLine(messageOf(error)),
  }));
}

function notesOnCovers({ needsFailingTest }: RequiredOutputsFile, outputs: TurnOutputs): string[] {
  const covers = needsFailingTest && outputs.kind === 'valid' ? outputs.covers : undefined;
  if (!covers?.every(({ files, preserves }) => preserves || !files?.length)) return [];
  return [
    'Every criterion is marked `untestable` or `preserves`. This pipeline is for changes in behaviour, so unless the story is about tests alone, the work is red without a test that fails before the change.',
  ];
}

function answerInInterview(outputs: TurnOutputs): string {
  if (outputs.kind === 'valid') return 'The story passes. The person can leave this session to read and approve it.';
  if (outputs.kind === 'blocked')
    return `Remove ${BLOCKED_FILE}: the person is here, so tell them what stands in the way.`;
  return [
    'The engine would refuse this story:',
    ...outputs.problems.map((problem) => `- ${problem}`),
    'Fix it. Where that takes a decision or a reason from the person, ask them and end your turn.',
  ].join('\n');
}

function answerFor(outputs: TurnOutputs, folder: string): string {
  switch (outputs.kind) {
    case 'valid':
      return 'Your outputs are valid.';
    case 'blocked':
      return `${BLOCKED_FILE} is valid: if you end now, the run stops for a person. Remove it if you can finish after all.`;
    case 'invalid':
      return [
        `Your outputs in ${folder} are not ready:`,
        ...outputs.problems.map((problem) => `- ${problem}`),
        `Fix them before you end your turn. If the work cannot be done, write ${BLOCKED_FILE} there: {"reason": "..."}.`,
      ].join('\n');
  }
}
