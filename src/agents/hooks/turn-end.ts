// Usage: `node turn-end.js REQUIRED_OUTPUTS_FILE`. Exit code 2 sends the agent back to work, and any other lets it
// stop. The engine checks the outputs again afterwards, so a crash here only loses the reminder.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digestOf } from '../../platform/text.js';
import { STORY_FILE } from '../../project/stories/check-draft.js';
import { NOTES_REMINDER, checkTurn, type RequiredOutputsFile } from '../outputs/check-turn.js';
import { readOutput } from '../outputs/read.js';

const MAX_REMINDERS = 3;
const [, , requiredFile = ''] = process.argv;

// Claims a reminder by creating its file, and returns false if it was already given. storyrun has to limit reminders
// itself, because a CLI limits only those with no tool call between them.
function claim(name: string): boolean {
  try {
    writeFileSync(join(dirname(requiredFile), 'reminders', name), '', { flag: 'wx' });
    return true;
  } catch {
    return false;
  }
}

/**
 * Most turns of an interview end with a question, so an interview gets a reminder only for a new version of the story.
 */
async function claimReminder({ terms, outputsDir }: RequiredOutputsFile): Promise<boolean> {
  if (!terms?.attended) return Array.from({ length: MAX_REMINDERS }, (_, index) => String(index + 1)).some(claim);
  const story = await readOutput(join(outputsDir, STORY_FILE));
  return story !== undefined && claim(digestOf(JSON.stringify(story)));
}

const { problems, notes, answer, required } = await checkTurn(requiredFile);
const hasNews = notes.length > 0 && claim(NOTES_REMINDER);
if ((problems.length > 0 && (await claimReminder(required))) || hasNews) {
  process.stderr.write(`${answer}\n`);
  process.exitCode = 2;
}
