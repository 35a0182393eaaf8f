import { posix } from 'node:path';
import { isJavaScript, isPython } from '../syntax/languages.js';
import type { TestFile } from './declarations.js';

/** The files among `paths` that a JavaScript or Python file imports. */
export function importsOf({ path, imports }: Pick<TestFile, 'path' | 'imports'>, paths: string[]): string[] {
  if (isPython(path)) {
    const ends = imports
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
  const wanted = imports
    .filter((name) => name.startsWith('.'))
    .map((name) => stem(posix.join(posix.dirname(path), name)));
  return paths.filter((file) => isJavaScript(file) && wanted.includes(stem(file)));
}
