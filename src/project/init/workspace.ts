// The packages of an npm, pnpm or yarn workspace, seen from its top.
import { posix } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { pathMatcher } from '../../platform/files/patterns.js';
import { readManifest, type Manifest } from './manifest.js';
import type { Survey } from './survey.js';

export interface Member extends Manifest {
  dir: string;
}

const list = z.array(z.string());
const patternsSchema = z.union([list, z.object({ packages: list }).transform(({ packages }) => packages)]).catch([]);

function patternsOf({ texts }: Survey, { workspaces }: Manifest): string[] {
  try {
    return patternsSchema.parse(parse(texts['pnpm-workspace.yaml'] ?? '') ?? workspaces);
  } catch {
    return [];
  }
}

export function membersOf(survey: Survey, top: Manifest): Member[] {
  const patterns = patternsOf(survey, top);
  const manifestsIn = (some: string[]): ((file: string) => boolean) =>
    pathMatcher(some.map((pattern) => posix.join(pattern.replace(/^!/, ''), 'package.json')));
  const isListed = manifestsIn(patterns.filter((pattern) => !pattern.startsWith('!')));
  const isLeftOut = manifestsIn(patterns.filter((pattern) => pattern.startsWith('!')));
  return survey.files
    .filter((file) => file.endsWith('/package.json') && isListed(file) && !isLeftOut(file))
    .flatMap((file) => {
      const manifest = readManifest(survey.texts[file]);
      return manifest ? [{ ...manifest, dir: posix.dirname(file) }] : [];
    });
}

/**
 * Whether one package loads files that another's build writes. Tests then have to build first, because a fresh worktree
 * lacks those files and an older one has stale copies.
 */
export function loadsBuiltFiles(members: Member[], { committed }: Survey): boolean {
  const isUsed = ({ name }: Member): boolean =>
    members.some(({ dependencies, devDependencies }) => name in dependencies || name in devDependencies);
  const entriesOf = ({ main, exports }: Member): string[] =>
    JSON.stringify([exports ?? main]).match(/[^"*]+\.[cm]?js(?=")/g) ?? [];
  const isBuilt = (member: Member): boolean =>
    'build' in member.scripts && entriesOf(member).some((entry) => !committed.includes(posix.join(member.dir, entry)));
  return members.some((member) => isUsed(member) && isBuilt(member));
}

/** Matches a script that only runs each package's own script. */
export const FANS_OUT =
  /^(pnpm .*(?<!\S)(-r|--recursive)\b|npm .*(?<!\S)(-ws|--workspaces)\b|yarn workspaces |(turbo|lerna) |nx run-many )/;
