import { posix } from 'node:path';
import { shellQuote } from '../../platform/text.js';
import type { Config } from '../../project/config/schema.js';

/** The test command, with `verification_runner` in place of its first word. Leading assignments stay. */
export function suiteCommand({ test_command, verification_runner }: Config): string {
  if (!verification_runner) return test_command;
  const firstWord = /^((?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])*\s+)*)(?:"[^"]*"|'[^']*'|[^\s"';&|])+/;
  return test_command.replace(firstWord, (_, assignments: string) => assignments + verification_runner);
}

/** Fills in the placeholders so that a file's name stays text, also where the template puts them in quotes. */
export function selectionCommand(template: string, file: string): string {
  const { dir, name } = posix.parse(file);
  const asPath = (path: string): string => (path.startsWith('-') ? `./${path}` : path);
  const values: Record<string, string> = { test: asPath(file), file: asPath(file), dir: asPath(dir || '.'), name };
  let quote = '';
  return template.replace(/\\.|["']|(?<!\$)\{(test|file|dir|name)\}/gs, (token, key: string | undefined) => {
    if (key) return quote + shellQuote(values[key]!) + quote;
    if (token === quote) quote = '';
    else if (!quote && token.length === 1) quote = token;
    return token;
  });
}
