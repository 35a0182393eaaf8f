import type { z } from 'zod';
import { nameOf, quoted, suggest, type Path } from './problem.js';

type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'keys with values',
  record: 'keys with values',
};

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, step) => (value as Record<PropertyKey, unknown> | null | undefined)?.[step], root);
}

function show(value: unknown): string {
  if (value === null || value === undefined) return 'nothing';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'keys with values';
  return typeof value === 'string' ? quoted(value) : String(value);
}

/** Rewords zod's issues for the person who wrote the file. */
export function explain(issue: Issue, root: unknown, above: Path = []): { path: Path; message: string }[] {
  const path = [...above, ...issue.path];
  const value = valueAt(root, path);
  if (issue.code === 'invalid_union' && value !== undefined) {
    // Of the forms that a value may take, report on the one that was attempted.
    const attempted = issue.errors.find((form) => form.every((inner) => inner.path.length > 0));
    const form = attempted ?? issue.errors[0];
    if (form) return form.flatMap((inner) => explain(inner, root, path));
  }
  const message = value === undefined ? `${nameOf(path)} is missing.` : `${nameOf(path)}: ${expected(issue, value)}`;
  return [{ path, message }];
}

function expected(issue: Issue, value: unknown): string {
  const but = (wanted: string): string => `expected ${wanted}, but found ${show(value)}.`;
  const oneOf = (words: readonly unknown[]): string => {
    const known = words.map(String);
    const hint = suggest(String(value), known);
    return `${but(`one of ${known.join(', ')}`)}${hint.endsWith('?') ? ` ${hint}` : ''}`;
  };
  switch (issue.code) {
    case 'invalid_type':
      return but(KINDS[issue.expected] ?? issue.expected);
    case 'invalid_value':
      return oneOf(issue.values);
    case 'invalid_union':
      return 'options' in issue && Array.isArray(issue.options) ? oneOf(issue.options) : issue.message;
    case 'invalid_format':
      return but(issue.message);
    case 'invalid_key':
      return `expected a name of ${issue.issues[0]?.message ?? 'another form'}.`;
    case 'too_small':
      if (issue.origin === 'string') return 'expected text, but it is empty.';
      if (issue.origin === 'array') return `expected a list of at least ${issue.minimum}.`;
      return but(`${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`);
    case 'too_big':
      if (issue.origin === 'string') return `expected at most ${issue.maximum} characters.`;
      if (issue.origin === 'array') return `expected a list of at most ${issue.maximum}.`;
      return but(`${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`);
    default:
      return issue.message;
  }
}
