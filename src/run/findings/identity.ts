import type { Finding } from '../../agents/outputs/findings.js';
import { cleanPattern } from '../../platform/files/patterns.js';
import { digestOf } from '../../platform/text.js';

type Described = Pick<Finding, 'title' | 'paths' | 'severity'>;
export type Known = Described & { id: string };

export const tidyPaths = (paths: string[]): string[] =>
  [...new Set(paths.map((path) => cleanPattern(path.replace(/(:\d+(-\d+)?)+$|#L\d+(-L?\d+)?$/, ''))))].sort();

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

export const slugOf = ({ slug, title }: Pick<Finding, 'slug' | 'title'>): string =>
  (
    (slug ?? title)
      .normalize('NFKD')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? ['finding']
  )
    .slice(0, 6)
    .join('-')
    .slice(0, 50);

/** A brief's identity. It is safe as a file's name, in a label and in a search. */
export const keyOf = (finding: Finding): string =>
  `${slugOf(finding)}-${digestOf(JSON.stringify([finding.category, finding.paths, wordsOf(finding.slug ?? finding.title)])).slice(0, 8)}`;

export function hasTitleOf(finding: Described, known: Described): boolean {
  const isInItsPlace =
    finding.paths.some((path) => known.paths.includes(path)) || finding.paths.length + known.paths.length === 0;
  // A finding of the highest severity must not be taken for a repeat of a lesser one.
  const isGraver = finding.severity === 3 && known.severity < 3;
  const [ours, theirs] = [finding, known].map(({ title }) => wordsOf(title).join(' ') || title);
  return isInItsPlace && !isGraver && ours === theirs;
}

/**
 * For each finding of one check, the id of the known one that it repeats: the one that it names in `same_as`, or one with
 * its title in the same file. Two defects can share a file, a category and most of their words, and a wrong guess would
 * lose one, so nothing else counts. Findings of one check are distinct.
 */
export function repeatsAmong(findings: Finding[], known: Known[]): (string | undefined)[] {
  const repeats = findings.map(({ same_as }) => known.find(({ id }) => id === same_as)?.id);
  for (const [at, finding] of findings.entries())
    repeats[at] ??= known.find((other) => !repeats.includes(other.id) && hasTitleOf(finding, other))?.id;
  return repeats;
}
