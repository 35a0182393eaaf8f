// Builds Markdown from parts, for prompts and reports. Text that a forge will render goes through escape.ts first.
import { printable } from '../text.js';

/** Falsy parts are left out, so that a renderer can write `condition && text`. */
export type Part = string | false | null | undefined;

export const bytesOf = (text: string): number => Buffer.byteLength(text);
export const sizeOf = (bytes: number): string => `${Math.max(Math.round(bytes / 1000), 1)} KB`;

export const paragraphs = (...parts: Part[]): string => parts.filter(Boolean).join('\n\n');

/** A heading with nothing under it is dropped. */
export function section(heading: string, ...parts: Part[]): string {
  const body = paragraphs(...parts);
  return body && `${heading}\n\n${body}`;
}

const indented = (text: string, width: number): string => text.trim().replace(/\n(?=.)/g, `\n${' '.repeat(width)}`);

export const bullets = (items: Part[] = []): string =>
  items.flatMap((item) => (item ? `- ${indented(item, 2)}` : [])).join('\n');

export const numbered = (items: string[] = []): string =>
  items.map((item, index) => `${index + 1}. ${indented(item, `${index + 1}. `.length)}`).join('\n');

/** The backticks that set `text` off as code: more than it holds in a row, and at least `least`. */
function ticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(longest + 1, least));
}

/** Sets off text that an agent or a program wrote. Nothing in it can close the fence. */
export function fenced(text: string, language = 'text'): string {
  const body = printable(text).trimEnd();
  const fence = ticksAround(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** A path, a name or a command, exactly as it is. One with a line break or another control character is quoted as JSON. */
export function code(text: string): string {
  const line = printable(/\p{Cc}/u.test(text) ? JSON.stringify(text) : text);
  const ticks = ticksAround(line, 1);
  return /^`|`$/.test(line) ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

export const codes = (texts: string[]): string => texts.map(code).join(', ');

/** The first `most` lines, and how many were left out. */
export function firstOf(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more`] : lines;
}
