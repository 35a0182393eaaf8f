import { posix } from 'node:path';
import { quoted } from '../../platform/yaml/problem.js';

/** Why a path or glob cannot name anything in the project, if that is so. */
export function pathProblem(path: string): string | undefined {
  if (/^(\/|~\/|[A-Za-z]:[\\/]|\.\.(\/|$))/.test(posix.normalize(path)))
    return `${quoted(path)} is outside the project. Give a path from the folder that holds .harness/.`;
  if (/\\\w/.test(path)) return `${quoted(path)} has a backslash. Separate folders with "/".`;
  if (/^`.*`$/.test(path)) return `${quoted(path)} is in backticks. Remove them.`;
  if (/(^|\/)\.\.(\/|$)/.test(path)) return `${quoted(path)} has "..". Write it as ${quoted(posix.normalize(path))}.`;
  return undefined;
}
