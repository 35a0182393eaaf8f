import type { Build } from '../platform/package.js';

const naturally = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

/** Negative when `a` comes first. A pre-release comes before its release. */
export function compareVersions(a: string, b: string): number {
  const parts = (version: string): string[] => /^([^-+]*)(?:-([^+]*))?/.exec(version)!.slice(1);
  const [[releaseA = '', preA], [releaseB = '', preB]] = [parts(a), parts(b)];
  return naturally(releaseA, releaseB) || (preA && preB ? naturally(preA, preB) : Number(!preA) - Number(!preB));
}

/** Between two builds of one version, the later one is newer. */
export function isNewer(build: Build, than: Build): boolean {
  const order = compareVersions(build.version, than.version);
  return order === 0 ? build.id !== than.id && build.built_at > than.built_at : order > 0;
}
