// Assertions that only a type checker can fail.
import { printable } from '../text.js';

const DIRECTIVE = /^\s*(\/\/|\/\*)\s*@ts-expect-error\b|#\s*(type|pyright): ignore\[/;
const CALL = /^\s*(expectTypeOf|assertType|assert_type)\s*[<(]/;

const depthOf = (line: string): number => line.search(/\S/);

/** Their numbers, from 1. A call goes on over the lines that are indented further. */
export function typeAssertionLines(text: string): number[] {
  let call = Infinity;
  return text.split('\n').flatMap((line, index) => {
    if (depthOf(line) <= call) call = CALL.test(line) ? depthOf(line) : Infinity;
    return call < Infinity || DIRECTIVE.test(line) ? index + 1 : [];
  });
}

/** The lines of a file that a checker's output blames, as `name(3,1)` or `name:3`. Its paths may start in any folder. */
export function linesBlamed(output: string, path: string): number[] {
  return [...printable(output).matchAll(/(?:^|\s)(?:\.\/)?([^\s(:]+)[(:](\d+)/g)].flatMap(([, named, line]) =>
    `/${path}`.endsWith(`/${named}`) || named?.endsWith(`/${path}`) ? Number(line) : [],
  );
}
