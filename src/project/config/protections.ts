import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import { quoted } from '../../platform/yaml/problem.js';

/**
 * Explains what is wrong with a protected `path`, taken from the list's `item`, if it matches none of the project's
 * files. That may be intended, to keep a file from being created. `isMisread` is set when another reading of the item
 * does match a file, which makes it a mistake.
 */
export function unmatchedProtection(
  item: string,
  path: string,
  files: string[],
): { message: string; isMisread: boolean } | undefined {
  const matches = (pattern: string): boolean => files.map(cleanPattern).some(pathMatcher([pattern]));
  if (matches(path)) return undefined;
  const idle = `${quoted(path)} matches no file, so it protects nothing that is there.`;
  const misread = (advice: string) => ({ message: `${idle} ${advice}`, isMisread: true });

  if (item !== path && matches(item)) return misread(`To mean ${quoted(item)}, put it in backticks.`);
  // The first word of a sentence may be a folder's name by chance, but not if it has a slash or a dot in it.
  const [first = ''] = path.split(/[\s:]/);
  if (/\w[/.]|[/.]\w/.test(first) && matches(first))
    return misread(`Write ${quoted(first)} by itself, with any reason in parentheses after it.`);

  const isAlike = pathMatcher([path, `**/${cleanPattern(path)}`].map((pattern) => pattern.toLowerCase()));
  const alike = files.find((file) => isAlike(cleanPattern(file).toLowerCase()));
  const otherwise = /\s/.test(path)
    ? 'Only paths are enforced; a sentence belongs under constraints.'
    : 'Check its spelling.';
  const advice = alike ? `Paths start at the project's folder, and case counts, as in ${quoted(alike)}.` : otherwise;
  return { message: `${idle} ${advice}`, isMisread: false };
}
