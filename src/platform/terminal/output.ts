import pc from 'picocolors';
import { UserError, messageOf } from '../errors.js';
import { escapeControls, printable } from '../text.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const colorsFor = (stream: NodeJS.WriteStream): ReturnType<typeof pc.createColors> =>
  pc.createColors(Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb');

export const stdoutColors = colorsFor(process.stdout);
export const stderrColors = colorsFor(process.stderr);

/** A result, on stdout. */
export function print(text: string, style?: Style): void {
  process.stdout.write(`${style ? stdoutColors[style](printable(text)) : printable(text)}\n`);
}

/** A result of many lines, in one write. */
export function printLines(lines: [text: string, style?: Style][]): void {
  const styled = lines.map(([text, style]) => (style ? stdoutColors[style](printable(text)) : printable(text)));
  process.stdout.write(`${styled.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${escapeControls(JSON.stringify(value, null, 2) ?? 'null')}\n`);
}

/** Progress or a warning, on stderr. */
export function say(text: string, style?: Style): void {
  process.stderr.write(`${style ? stderrColors[style](printable(text)) : printable(text)}\n`);
}

export function printError(error: unknown): void {
  if (error instanceof UserError) {
    say(error.message, 'red');
    if (error.next) say(error.next);
  } else if (process.env.STORYRUN_DEBUG && error instanceof Error) {
    say(error.stack ?? error.message, 'red');
  } else {
    say(messageOf(error), 'red');
    say('Run `storyrun doctor` to check this machine, or set STORYRUN_DEBUG=1 to see where it happened.');
  }
}
