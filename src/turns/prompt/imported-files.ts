// Finds the files behind JavaScript and Python imports. It reads no tsconfig or search path, so a name that is not
// relative is matched by its end.
import { groupBy } from '../../platform/lists.js';
import { posix } from 'node:path';
import { importsIn } from '../../gates/syntax/imports.js';
import { isJavaScript, isPython } from '../../gates/syntax/languages.js';
import { readSyntax } from '../../gates/syntax/parse.js';
import type { Workspace } from '../../platform/git/types.js';

/** A larger file is generated or bundled. */
const MAX_PARSED_BYTES = 300_000;

/** A file's path as an import names it: with no extension, and a folder's main file as the folder. */
const moduleOf = (path: string): string =>
  posix
    .normalize(path.replace(/(\.d)?\.([cm]?[jt]sx?|py)$/, '').replace(/(^|\/)(index|__init__)$/, '$1.'))
    .replace(/\/$/, '');

export const stemOf = (path: string): string => posix.basename(path, posix.extname(path));

/** Texts of which a file that imports `path` holds at least one. */
export function searchTextsFor(path: string): string[] {
  const name = posix.basename(moduleOf(path));
  const named = name === '.' ? [] : [isPython(path) ? name : `/${name}`];
  if (name === stemOf(path)) return named;
  return [...named, ...(isPython(path) ? ['from .'] : ['/index', ".'", '."', "./'", './"'])];
}

/** The module that `name` means in `file`: a whole path, or only the end of one. */
function targetOf(file: string, name: string, all: string[]): { path: string; isWhole: boolean } | undefined {
  const folder = posix.dirname(file);
  if (isPython(file)) {
    const [, dots = '', rest = ''] = /^(\.*)(.*)$/s.exec(name) ?? [];
    const path = rest.replaceAll('.', '/');
    // `from . import a` is listed as `.` and `..a`, with a dot that only joins the two.
    const up = dots.length - (rest && all.includes(dots.slice(1)) ? 2 : 1);
    return dots ? { path: posix.join(folder, '../'.repeat(up), path, '.'), isWhole: true } : { path, isWhole: false };
  }
  if (/^\.\.?(\/|$)/.test(name)) return { path: posix.join(folder, name), isWhole: true };
  // A name with no slash is a package's. `@/a`, `~/a` and `#a/b` are aliases of the project's own folders.
  return name.includes('/') ? { path: name.replace(/^[@~#]\/?/, ''), isWhole: false } : undefined;
}

/** Returns a function that lists which of `files` one file of `tree` imports. */
export function importerOf(workspace: Workspace, tree: string, files: string[]): (path: string) => Promise<string[]> {
  const modules = [...new Set(files.filter((path) => isJavaScript(path) || isPython(path)))];
  const byName = groupBy(modules, (file) => posix.basename(moduleOf(file)));
  return async (path) => {
    const content = await workspace.readFile(tree, path);
    if (!content || content.length > MAX_PARSED_BYTES) return [];
    const names = (await readSyntax(path, content.toString(), importsIn)) ?? [];
    return names.flatMap((name) => {
      const target = targetOf(path, name, names);
      if (!target) return [];
      const wanted = moduleOf(target.path);
      return (byName.get(posix.basename(wanted)) ?? []).filter(
        (file) =>
          isPython(file) === isPython(path) &&
          (moduleOf(file) === wanted || (!target.isWhole && moduleOf(file).endsWith(`/${wanted}`))),
      );
    });
  };
}
