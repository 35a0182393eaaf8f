import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Problem } from '../yaml/problem.js';

export const MAX_FILE_BYTES = 1024 * 1024;

/** Reads UTF-8, or the UTF-16 that a byte order mark announces. Bytes that are not such text give the line they are on. */
function decodeText(bytes: Uint8Array): string | Problem {
  const text = legacyHookDecode(bytes);
  // The decoder puts U+FFFD in place of an invalid byte. A NUL means a binary file, or UTF-16 without its mark.
  const bad = text.search(isUtf8(bytes) ? /\0/ : /[\0\ufffd]/);
  if (bad < 0) return text;
  return {
    line: text.slice(0, bad).split(/\r*\n|\r/).length,
    message: 'This is not UTF-8 text. Save the file as UTF-8.',
  };
}

/** Reads a file that a person wrote, such as a story or the config, and makes every line end a plain one. */
export function decode(bytes: Uint8Array): string | Problem {
  if (bytes.length > MAX_FILE_BYTES)
    return { line: 1, message: 'The file is larger than 1 MB, the most that is read.' };
  const text = decodeText(bytes);
  return typeof text === 'string' ? text.replace(/\r\r?\n|\r/g, '\n') : text;
}
