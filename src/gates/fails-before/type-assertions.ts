// Finds the assertions that only a type checker can fail.
import { escapeRegExp, printable } from '../../platform/text.js';

const DIRECTIVE = /^\s*(\/\/|\/\*+)\s*@ts-expect-error\b|#\s*(type|pyright): ignore\[/;
const CALL = /^\s*(\w+\.)?(expectTypeOf|assertType|assert_type)\s*[<(]/;
const CLOSING = /^\s*[)}\]>]/;

const depthOf = (line: string): number => line.search(/\S/);

/**
 * Returns the numbers of the lines with type assertions, counted from 1. A call includes the lines that are indented
 * further, and those that close it.
 */
export function typeAssertionLines(text: string): number[] {
  let call = Infinity;
  return text.split('\n').flatMap((line, index) => {
    const goesOn = depthOf(line) > call || (depthOf(line) === call && CLOSING.test(line));
    if (!goesOn) call = CALL.test(line) ? depthOf(line) : Infinity;
    return call < Infinity || DIRECTIVE.test(line) ? index + 1 : [];
  });
}

/** The lines of a file that a checker's output blames, as `name(3,1)` or `name:3`. Its paths may start in any folder. */
export function linesBlamed(output: string, path: string): number[] {
  const ends = path.split('/').map((_, index, names) => escapeRegExp(names.slice(index).join('/')));
  const blame = new RegExp(`(?:(?:^|\\s)(?:\\./)?(?:${ends.join('|')})|/${ends[0]})[(:](\\d+)`, 'g');
  return [...printable(output).matchAll(blame)].map(([, line]) => Number(line));
}
