import { bytesOf, code, codes, paragraphs, section, sizeOf } from '../../platform/markdown/compose.js';
import { outlineOf } from '../../platform/markdown/parse.js';

/** Documents beyond these are only named, so their text need not be read. */
export const MAX_OUTLINED_DOCUMENTS = 12;
const MAX_NAMED = 60;

export interface Documents {
  outlined: { path: string; text: string }[];
  others: string[];
  /** Documents that the config names, and that do not exist yet. */
  missing: string[];
}

function namesOf(paths: string[]): string {
  const unnamed = paths.length - MAX_NAMED;
  return `${codes(paths.slice(0, MAX_NAMED))}${unnamed > 0 ? `, and ${unnamed} more` : ''}`;
}

export function documentsSection({ outlined, others, missing }: Documents): string {
  const entries = Math.min(Math.floor(120 / outlined.length), 60);
  return section(
    '## Architecture documents',
    outlined.length > 0 &&
      'These are in your working folder. Each outline gives line numbers: read the parts that bear on your work, and search for the rest.',
    ...outlined.map(({ path, text }) =>
      paragraphs(`${code(path)} (${sizeOf(bytesOf(text))})`, outlineOf(text, entries)),
    ),
    others.length > 0 && `${outlined.length > 0 ? 'Also: ' : ''}${namesOf(others)}.`,
    missing.length > 0 && `Named in the config, with no file yet: ${codes(missing)}.`,
  );
}
