import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../platform/errors.js';
import { GENERATED_FILE, generatedIn } from '../../platform/git/delivery/left-out-rules.js';
import { escapeControls, oneLine } from '../../platform/text.js';
import { checkWorktree, type WorktreeFindings, type WorktreeTerms } from './check-worktree.js';
import { BLOCKED_FILE, type TurnOutputs } from './check.js';
import { readOutput, readOutputs } from './read.js';
import type { RequiredOutputs } from './required.js';

/** Among a kit's reminders, the one for what is worth dispute only once. */
export const NOTES_REMINDER = 'notes';

/** The file through which a turn's hook and `storyrun check` learn what it owes. */
export interface RequiredOutputsFile extends RequiredOutputs {
  outputsDir: string;
  projectDir: string;
  /** For a stage that writes. */
  worktree?: WorktreeTerms;
  /** The work is red unless a test fails without it. */
  needsFailingTest?: boolean;
}

export interface TurnCheck {
  required: RequiredOutputsFile;
  outputs: TurnOutputs;
  /** What has to be put right, in the outputs or in the worktree. */
  problems: string[];
  notes: string[];
  /** All of it, in words for the agent. */
  answer: string;
}

type Findings = WorktreeFindings & { failure?: string };

const NOTHING: Findings = { faults: [], notes: [] };

/** What the engine would make of a turn if it ended now. */
export async function checkTurn(requiredFile: string): Promise<TurnCheck> {
  const required = JSON.parse(await readFile(requiredFile, 'utf8')) as RequiredOutputsFile;
  const outputs = await readOutputs(required, required.outputsDir, required.projectDir);
  const problems = outputs.kind === 'invalid' ? outputs.problems : [];
  if (required.terms?.attended) return { required, outputs, problems, notes: [], answer: answerInInterview(outputs) };

  const {
    faults,
    notes: onFiles,
    failure,
  } = outputs.kind === 'blocked' ? NOTHING : await findingsOn(required, requiredFile);
  const notes = [...onFiles, ...notesOnCovers(required, outputs)];
  const answer = [
    answerFor(outputs, required.outputsDir),
    ...listed('Your change cannot be delivered as it is. Put this right before you end your turn:', faults),
    ...listed('If the following is as you intend, there is nothing to do about it:', notes),
    ...(failure ? [`The worktree could not be checked, so the engine will do that after your turn: ${failure}`] : []),
  ].join('\n');
  return { required, outputs, problems: [...problems, ...faults], notes, answer };
}

const listed = (lead: string, items: string[]): string[] =>
  items.length > 0 ? [lead, ...items.map((item) => `- ${escapeControls(item)}`)] : [];

/** `failure` is no note, since it gives the agent nothing to do. */
async function findingsOn({ worktree, outputsDir }: RequiredOutputsFile, requiredFile: string): Promise<Findings> {
  if (!worktree) return NOTHING;
  const generated = generatedIn(await readOutput(join(outputsDir, GENERATED_FILE)));
  // The file is written as the turn begins.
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
    'Mend it. Where that takes a decision or a reason from the person, ask them and end your turn.',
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
        `Mend them before you end your turn. If the work cannot be done, write ${BLOCKED_FILE} there: {"reason": "..."}.`,
      ].join('\n');
  }
}
