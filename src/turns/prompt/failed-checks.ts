import { code, fenced, section } from '../../platform/markdown/compose.js';
import type { CheckFailure } from '../../run/state/stage-checks.js';

export const CHECKS_ARE_RUN =
  "`storyrun check` also runs the project's checks, so you need not run them first. If one fails through your work, you are sent back.";

/** For a stage that is sent back because of the project's checks. */
export const failedChecksSection = (failures: CheckFailure[]): string =>
  section(
    '## This turn: a check fails on your work',
    "Your work is still in your working folder, so do not start over. The engine ran the project's checks on it in a clean clone, which lacks any file that git ignores:",
    ...failures.flatMap(({ summary, tail, log }) => [
      fenced([summary, ...tail].join('\n')),
      log && `Full output: ${code(log)}`,
    ]),
    'Fix the cause, as far as it lies in the files that you may change. Do not silence or weaken a check. If the cause lies with another stage, change nothing, and say so in your summary or in a `note`.',
    'Your outputs replace your earlier ones, so they must still cover the whole story.',
  );
