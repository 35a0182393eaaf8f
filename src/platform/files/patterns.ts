import picomatch from 'picomatch';

export type PathMatcher = (path: string) => boolean;

/** `./src/` and `src` mean the same; the root is `.`. */
export function cleanPattern(pattern: string): string {
  return (
    pattern
      .trim()
      .replace(/^(\.\/+)+/, '')
      .replace(/\/+$/, '') || '.'
  );
}

/** Matches paths, relative to the project, against files, folders and globs. */
export function pathMatcher(patterns: readonly string[]): PathMatcher {
  const cleaned = patterns.map(cleanPattern);
  // Brackets and parentheses are common in real names (`app/[id]/`), so every pattern is also tried literally.
  const globs = cleaned.filter((pattern) => /[*?{[]/.test(pattern)).flatMap((glob) => [glob, `${glob}/**`]);
  const matchesGlob = globs.length > 0 ? picomatch(globs, { dot: true, nonegate: true, flags: 's' }) : () => false;
  const isUnder = (path: string, folder: string): boolean =>
    folder === '.' ? !path.startsWith('../') : path.startsWith(folder) && (path[folder.length] ?? '/') === '/';
  return (path) => cleaned.some((pattern) => isUnder(path, pattern)) || matchesGlob(path);
}

/** Patterns for documentation. It counts as source, so that a stage which changes the code may update it too. */
export const PROSE = [
  '**/*.{md,mdx,markdown,rst,adoc}',
  '**/{README,CHANGELOG,CONTRIBUTING}{,.txt}',
  '{doc,docs}/**/*.{txt,png,jpg,jpeg,gif,svg,webp}',
];
