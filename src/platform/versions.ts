// Each function is imported by itself, since the whole of semver takes several times as long to load.
import coerce from 'semver/functions/coerce.js';
import compare from 'semver/functions/compare.js';
import type { Build } from './package.js';

/** Takes versions as programs print them, such as `2.39` or `2.45.1.windows.1`. A pre-release comes before its release. */
function compareVersions(a: string, b: string): number {
  const parse = (version: string) => coerce(version, { includePrerelease: true }) ?? '0.0.0';
  return compare(parse(a), parse(b));
}

export const isAtLeast = (version: string, oldest: string): boolean => compareVersions(version, oldest) >= 0;

/** Of two builds of one version, the one that was built later is newer. */
export function isNewer(build: Build, than: Build): boolean {
  const order = compareVersions(build.version, than.version);
  return order === 0 ? build.id !== than.id && build.built_at > than.built_at : order > 0;
}
