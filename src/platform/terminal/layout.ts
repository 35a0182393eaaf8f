// Text laid out for a terminal's width. What goes to a pipe is never wrapped.
import truncatedWidth from 'fast-string-truncated-width';
import stringWidth from 'fast-string-width';
import { printable, sliceWhole } from '../text.js';
import { stderrColors, stdoutColors, type Style } from './output.js';

const NARROWEST = 40;

/** A terminal that nobody has given a size, as in some containers, cannot be drawn on in place. */
export const canRedraw = ({ isTTY, columns, rows }: NodeJS.WriteStream): boolean =>
  Boolean(isTTY && columns && rows) && process.env.TERM !== 'dumb';

export const widthOf = ({ isTTY, columns }: NodeJS.WriteStream): number =>
  isTTY && columns >= NARROWEST ? columns : Infinity;

/** Cuts a line to `width` columns of a terminal, where an emoji or a Chinese character takes two. */
export function clipToWidth(line: string, width: number): string {
  const { truncated, index } = truncatedWidth(line, { limit: width, ellipsis: '…' });
  return truncated ? `${sliceWhole(line, index)}…` : line;
}

/**
 * Breaks lines between words. wrap-ansi does not serve here: it cannot continue under a line's own indent, and it would
 * break a `command in backticks`, which has to stay whole so that it can be copied.
 */
export function wrap(text: string, width: number): string[] {
  return text.split('\n').flatMap((whole) => {
    if (stringWidth(whole) <= width) return whole;
    const indent = /^ */.exec(whole)?.[0] ?? '';
    const lines = [''];
    for (const word of whole.match(/\s*(?:`[^`]{1,80}`|\S)+/g) ?? []) {
      const line = lines.pop() ?? '';
      lines.push(...(line && stringWidth(line + word) > width ? [line, indent + word.trimStart()] : [line + word]));
    }
    return lines;
  });
}

export const fitted = (text: string): string => wrap(text, widthOf(process.stdout)).join('\n');

/** A line of a run's log on a terminal: the time in a faint margin, and the text beside it. */
export function inMargin(stream: NodeJS.WriteStream, margin: string, text: string, style?: Style): string {
  const colors = stream === process.stderr ? stderrColors : stdoutColors;
  const lines = wrap(printable(text), widthOf(stream) - margin.length).map((line) =>
    style ? colors[style](line) : line,
  );
  return `${colors.dim(margin)}${lines.join(`\n${' '.repeat(margin.length)}`)}\n`;
}

export const clockOf = (time: string): string => new Date(time).toTimeString().slice(0, 8);
