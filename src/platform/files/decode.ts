import type { Problem } from '../yaml/problem.js';

export const MAX_FILE_BYTES = 1024 * 1024;

/** UTF-8, or UTF-16 with a byte order mark, to text with plain line ends. */
export function decode(bytes: Uint8Array): string | Problem {
  if (bytes.length > MAX_FILE_BYTES)
    return { line: 1, message: 'The file is larger than 1 MB, the most that is read.' };
  const mark = bytes.subarray(0, 2).join();
  const encoding = mark === '255,254' ? 'utf-16le' : mark === '254,255' ? 'utf-16be' : 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\r?\n|\r/g, '\n');
  const bad = text.search(isValid(bytes, encoding) ? /\0/ : /[\0\ufffd]/);
  if (bad < 0) return text;
  return { line: text.slice(0, bad).split('\n').length, message: 'This is not UTF-8 text. Save the file as UTF-8.' };
}

function isValid(bytes: Uint8Array, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}
