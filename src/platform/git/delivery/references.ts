// Whether lines of code or configuration name a file, as an import or as a path. Paths are as git names them.
import { posix } from 'node:path';
import { PROSE, pathMatcher } from '../../files/patterns.js';

const isProse = pathMatcher(PROSE);
const IGNORE_FILE = /(^|\/)\.(\w*ignore|gitattributes)$/;
const COMMENT = /^\s*(\/\/(?!go:embed)|\/\*|\*\s|#\s)/;
const PATH_LIKE = /[\p{L}\p{N}_@~./\\:-]+/gu;
/** These languages name a module by a word, which may be all that there is of its path. */
const BY_WORD = /\.(py|rs|java|kts?|scala|cs|php|exs?|hs|swift)$/;
const IMPORT = /^\s*(pub(\(\w+\))? )?(import|from|use|using|mod|alias)\s/;
const STANDS_FOR_FOLDER = /^(index|__init__|mod)\.|\.go$/;

/** Prose and lists of what to ignore name files without needing them. */
export const mayNeedFiles = (path: string): boolean => !isProse(path) && !IGNORE_FILE.test(path);

export const stemOf = (path: string): string => posix.basename(path).replace(/(?<=.)\..*$/, '');
const withoutExtension = (path: string): string => path.replace(/(?<=[^/])\.\w+$/, '');
export const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** What some lines of one file name. */
export class References {
  /** Where its paths lead, from its own folder and from the project's. */
  private readonly paths = new Set<string>();
  /** Each two names that follow each other in a path or a module's name, such as `build/accents`. */
  private readonly pairs = new Set<string>();
  /** Names that stand alone. */
  private readonly names = new Set<string>();
  private readonly modules = new Set<string>();

  constructor(
    readonly file: string,
    lines: string[],
    projectFolder: string,
  ) {
    for (const line of lines.filter((one) => !COMMENT.test(one))) {
      if (BY_WORD.test(file) && IMPORT.test(line)) for (const word of line.match(/\w+/g) ?? []) this.modules.add(word);
      for (const token of line.match(PATH_LIKE) ?? []) this.add(token, projectFolder);
    }
  }

  private add(token: string, projectFolder: string): void {
    const isPath = token.includes('/');
    if (!isPath) this.names.add(token);
    else if (!token.includes('://')) {
      for (const folder of [posix.dirname(this.file), projectFolder])
        this.paths.add(posix.join(folder, token.replace(/^\/+/, '')).replace(/\/$/, ''));
    }
    // A relative path has one meaning. Any other may start at an alias, a package or a search path.
    if (/^\.\.?\//.test(token) || token.includes('://')) return;
    const parts = isPath ? withoutExtension(token).split('/') : token.split(/\.|::|\\+/);
    for (let at = 1; at < parts.length; at++) this.pairs.add(`${parts[at - 1]}/${parts[at]}`);
  }

  /** Whether they name `folder` or a path in it. */
  reachInto(folder: string): boolean {
    return [...this.paths].some((path) => `${path}/`.startsWith(`${folder}/`));
  }

  /** Whether they name `path`. A name alone counts only if no delivered file has it too. */
  nameFile(path: string, delivered: Delivered): boolean {
    const name = posix.basename(path);
    const forms = [withoutExtension(path), ...(STANDS_FOR_FOLDER.test(name) ? [posix.dirname(path)] : [])];
    const isModule = posix.extname(path) === posix.extname(this.file);
    const isMeant = (form: string): boolean =>
      // TypeScript's `./a.js` means `a.ts`.
      (!delivered.has(form) && (this.paths.has(form) || this.paths.has(`${form}.js`))) ||
      (this.pairs.has(lastTwo(form)) && !delivered.has(lastTwo(form))) ||
      (isModule && this.modules.has(posix.basename(form)) && !delivered.has(posix.basename(form)));
    return (
      this.paths.has(path) ||
      (name.includes('.') && this.names.has(name) && !delivered.has(name)) ||
      forms.some(isMeant)
    );
  }

  /** Whether they name a folder above `path` that lies in `root`, as code does that loads whatever it finds there. */
  nameFolderOf(path: string, root: string): boolean {
    return foldersOf(path).some((folder) => folder.length >= root.length && this.paths.has(folder));
  }
}

const lastTwo = (path: string): string => path.split('/').slice(-2).join('/');

/** Every way in which the files of a tree may be named. */
export type Delivered = Set<string>;

export function deliveredNames(paths: string[]): Delivered {
  const names = new Set<string>();
  for (const path of paths) {
    const form = withoutExtension(path);
    for (const name of [form, lastTwo(form), posix.basename(path), stemOf(path)]) names.add(name);
  }
  return names;
}
