// Tells from a failed command's output whose fault it is. The engine and `storyrun check` share these rules.
import { groupBy } from '../../platform/lists.js';
import { printable } from '../../platform/text.js';
import type { Stage } from '../pipelines/schema.js';
import { rulesOf, type Scope } from './scope.js';

const MAX_FILES = 50;

/** A runner's echo of its command, or a frame of a stack trace. Neither says where the fault is. */
const NOT_A_LOCATION = /^(?:[>$] |\s+at )/;
const DEPENDENCY = /(?:^|\/)(?:node_modules|site-packages)\//;

/** The words of `text` that may be paths, without their line numbers. */
export const pathWordsIn = (text: string): string[] =>
  text
    .split(/[\s:,;'"`<>=]+/)
    .map((word) => word.replace(/^[([{]+(?![^/]*[)\]]\/)|^\.\/|\(\d*\)?$|#.*$/g, ''))
    .map((word) => word.slice(0, 500).replace(/[.)\]}]+$/, ''))
    .filter((word) => /[./]/.test(word));

/** Finds the project's file for a path that is absolute, or relative to the project or to one of its packages. */
function fileFinder(files: string[]): (path: string) => string | undefined {
  const known = new Set(files);
  const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
  const byName = groupBy(files, nameOf);
  return (path) => {
    if (known.has(path)) return path;
    const namesakes = DEPENDENCY.test(path) ? [] : (byName.get(nameOf(path)) ?? []);
    if (path.startsWith('/'))
      return namesakes.filter((file) => path.endsWith(`/${file}`)).sort((a, b) => b.length - a.length)[0];
    const inPackages = namesakes.filter((file) => file.endsWith(`/${path}`));
    return inPackages.length === 1 ? inPackages[0] : undefined;
  };
}

/** The files in which `output` reports a fault. Only a line's first file counts: a later one is part of the message. */
export function faultyFilesIn(output: string, files: string[]): string[] {
  const find = fileFinder(files);
  const found = printable(output)
    .split('\n')
    .filter((line) => !NOT_A_LOCATION.test(line))
    .flatMap((line) => pathWordsIn(line).map(find).find(Boolean) ?? []);
  return [...new Set(found)].slice(0, MAX_FILES);
}

/** The stages that may change one of these files, in the order of `writers`. */
export function ownersOf(files: string[], scope: Scope, writers: Stage[]): Stage[] {
  const { owns, restrictionOf } = rulesOf(scope);
  return writers.filter((stage) => files.some((file) => !restrictionOf(file) && owns(stage, file)));
}

export interface CheckFault {
  /** As `faultyFilesIn` gives them. */
  files: string[];
  /** The check failed before this stage too, and not through this stage. */
  wasLeft: boolean;
}

/**
 * Whether a failing check is for `stage` to fix. It is if the fault lies in the stage's files. If the output names no
 * file that a stage may change, the fault is that of the stage which made the check fail.
 */
export function isAtFault(stage: string, { files, wasLeft }: CheckFault, scope: Scope, writers: Stage[]): boolean {
  if (ownersOf(files, scope, writers).length === 0) return !wasLeft;
  return files.some((file) => {
    const place = ownersOf([file], scope, writers).findIndex(({ name }) => name === stage);
    // A file that several stages may change, such as a manifest, is the fault of the first if it failed already.
    return wasLeft ? place === 0 : place >= 0;
  });
}
