import { clip, printable, ticksAround } from '../text.js';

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

/** Sets off text that an agent or a program wrote. Nothing in it can close the fence. */
export function fenced(text: string, language = 'text'): string {
  const body = printable(text).trimEnd();
  const fence = ticksAround(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** A path, a name or a command, on one line whatever it holds. */
export function code(text: string): string {
  const line = printable(/\p{Cc}/u.test(text) ? JSON.stringify(text) : text);
  const ticks = ticksAround(line, 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export const codes = (texts: string[]): string => texts.map(code).join(', ');

/** The first `most` lines, and how many were left out. */
export function firstOf(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more`] : lines;
}

const MAX_OUTLINE_ENTRIES = 40;

/** A Markdown text's headings with their line numbers. Of too many, the deepest levels go first. */
export function outlineOf(text: string, most = MAX_OUTLINE_ENTRIES): string {
  let headings: { level: number; entry: string }[] = [];
  let fence = '';
  for (const [index, line] of text.split('\n').entries()) {
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (mark) fence = fence ? (mark.startsWith(fence) ? '' : fence) : mark;
    const level = fence ? undefined : /^(#{1,6}) /.exec(line)?.[1]?.length;
    if (level) headings.push({ level, entry: `${index + 1}: ${clip(line.trim(), 80)}` });
  }
  for (let deepest = 5; headings.length > most && deepest > 0; deepest--) {
    const higher = headings.filter(({ level }) => level <= deepest);
    if (higher.length > 1) headings = higher;
  }
  const entries = headings.map(({ entry }) => entry);
  return entries.length > 0 ? fenced(firstOf(entries, most).join('\n')) : '';
}
