import { code, section } from '../../platform/markdown/compose.js';
import type { TurnRecord } from '../../run/state/records.js';
import type { Reader } from './guidance.js';

/** A file that could not be written is missing from the change, and nothing else would say so. */
export function denialsSection(turns: TurnRecord[], reader: Reader): string {
  const lines = turns.flatMap(({ stage, denied = [] }) => denied.map((call) => `- The ${stage}: ${code(call)}`));
  if (!reader.judges || lines.length === 0) return '';
  return section(
    "## Calls that the agent's own program denied",
    "The repository's settings for that program, or its hooks, kept these from running. Check that the story does not need what they would have done.",
    [...new Set(lines)].join('\n'),
  );
}
