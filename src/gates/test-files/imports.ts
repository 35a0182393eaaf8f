import { posix } from 'node:path';
import { languageOf, scan, wordsOf } from './scan.js';

export const captures = (code: string, pattern: RegExp): string[] =>
  [...code.matchAll(pattern)].map((match) => match[1]!);

/** The files among `paths` that a JavaScript or Python file imports at its top. */
export function importsOf(path: string, text: string, paths: string[]): string[] {
  if (languageOf(path) === 'python') {
    const { code } = scan(path, text);
    const fromImports = [...code.matchAll(/^from +(\w[\w.]*) +import +(\([^)]*\)|.*)/gm)];
    const modules = [
      ...captures(code, /^import +([\w.]+)/gm),
      ...fromImports.flatMap(([, from, names]) => [from!, ...wordsOf(names!).map((name) => `${from}.${name}`)]),
    ];
    const ends = modules
      .map((name) => name.replaceAll('.', '/'))
      .flatMap((stem) => [`${stem}.py`, `${stem}/__init__.py`]);
    // `import json` does not mean `shop/json.py` or `examples/json.py`.
    const isRoot = (folder: string): boolean =>
      (/(^|\/)(src|lib|python)$/.test(folder) ||
        folder === posix.dirname(posix.dirname(path)) ||
        folder === posix.dirname(path)) &&
      !paths.includes(`${folder}/__init__.py`);
    const isImportedAs = (file: string, end: string): boolean =>
      file === end || (file.endsWith(`/${end}`) && isRoot(file.slice(0, -end.length - 1)));
    return paths.filter((file) => ends.some((end) => isImportedAs(file, end)));
  }
  const stem = (file: string): string => file.replace(/(\/index)?\.[cm]?[jt]sx?$|\/$/, '');
  const wanted = captures(text, /\b(?:from|import|require)\s*\(?\s*['"](\.[^'"]*)['"]/g).map((name) =>
    stem(posix.join(posix.dirname(path), name)),
  );
  return paths.filter((file) => languageOf(file) === 'javascript' && wanted.includes(stem(file)));
}
