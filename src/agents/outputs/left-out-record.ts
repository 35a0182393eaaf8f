import type { Generated, LeftOut, Naming, Need } from '../../platform/git/delivery/left-out-rules.js';
import { pathMatcher } from '../../platform/files/patterns.js';

const MAX_FILES_NAMED = 2000;

/**
 * `withdrawn` means that the stage that wrote the file has since removed it. Code that still names the file is as
 * broken as before, so the entry stays.
 */
export type Entry = LeftOut & { stage: string; withdrawn?: boolean };

/**
 * The files that turns wrote and the commit leaves out, such as ignored ones. They are recorded because a later stage,
 * or the loss of the worktree, may remove the files themselves.
 */
export interface LeftOutRecord {
  entries: Entry[];
  generated: (Generated & { stage: string })[];
}

const isAlike = (one: LeftOut, other: LeftOut): boolean => one.path === other.path && one.kind === other.kind;

/** Returns `record` updated with a turn of `stage`. `isThere` says whether the worktree still has a path. */
export function withTurn(
  record: LeftOutRecord,
  stage: string,
  { leftOut, generated }: { leftOut: LeftOut[]; generated: Generated[] },
  isThere: (path: string) => boolean,
): LeftOutRecord {
  const earlier = record.entries
    .filter((old) => !leftOut.some((one) => isAlike(one, old)))
    .map((old) => (old.stage === stage && !isThere(old.path) ? { ...old, withdrawn: true } : old));
  const entries = leftOut.map((one): Entry => {
    const before = record.entries.filter((old) => isAlike(one, old)).flatMap(({ files }) => files);
    return { ...one, stage, files: [...new Set([...one.files, ...before])].slice(0, MAX_FILES_NAMED) };
  });
  const said = [...record.generated, ...generated.map((one) => ({ ...one, stage }))];
  return {
    entries: [...earlier, ...entries],
    generated: [...new Map(said.map((one) => [JSON.stringify(one.paths), one])).values()],
  };
}

/** The needed files without duplicates, and without those that a stage has declared as generated. */
export function openNeeds(needs: Need[], generated: Generated[], name: Naming): Need[] {
  const isGenerated = pathMatcher(generated.flatMap(({ paths }) => paths));
  return [...new Map(needs.map((need) => [need.file, need])).values()].filter(({ file }) => !isGenerated(name(file)));
}

/** The entries to report, without the files that have been `delivered` in a commit since they were recorded. */
export function stillLeftOut({ entries }: LeftOutRecord, delivered: (path: string) => boolean): Entry[] {
  return entries.flatMap((entry) => {
    const files = entry.files.filter((path) => entry.kind === 'provided' || !delivered(path));
    return entry.withdrawn || (files.length === 0 && entry.files.length > 0) ? [] : { ...entry, files };
  });
}
