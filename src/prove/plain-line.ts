import { printable } from '../platform/text.js';

/** A GitHub Actions runner obeys `##[` anywhere in a line of its log, and `::` at the start of one. */
export const withoutCommands = (text: string): string =>
  text.replaceAll('##[', '## [').replace(/^(\s*):(?=:)/gm, '$1: ');

/** Makes a branch's text, such as a test's name, one line that can drive neither a terminal nor a CI runner. */
export const plainLine = (text: string): string =>
  withoutCommands(printable(text).replace(/\s*[\n\x85\u2028\u2029]\s*/g, ' '));
