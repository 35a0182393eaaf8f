import { posix } from 'node:path';
import type { Change } from '../../platform/git/change.js';
import { bullets, code, section } from '../../platform/markdown/compose.js';
import { isManifest } from '../../project/manifests.js';

const NOT_FOR_READING = /\.(png|jpe?g|gif|ico|webp|pdf|zip|gz|jar|woff2?|ttf|wasm|snap|min\.js|map)$/i;

const HOUSEKEEPING = /^(\.|(LICEN[CS]E|COPYING|NOTICE)\b)/;

export const isWorthReading = (path: string): boolean =>
  !NOT_FOR_READING.test(path) && !(isManifest(path) && /lock|\.sum$/i.test(posix.basename(path)));

/**
 * Lists the tracked files in the folders of the changed ones. Each folder gets a share of `most`, with the names most
 * like a changed file's first.
 */
function neighboursOf(changed: string[], tracked: string[], most: number): { listed: string[]; leftOut: number } {
  const isChanged = new Set(changed);
  const folders = new Map(changed.map((path) => [posix.dirname(path), { of: path, files: [] as string[] }]));
  for (const path of tracked) {
    const folder = folders.get(posix.dirname(path));
    if (folder && !isChanged.has(path) && isWorthReading(path) && !HOUSEKEEPING.test(posix.basename(path)))
      folder.files.push(path);
  }
  const sharedStart = (a: string, b: string): number => [...a].findIndex((letter, at) => letter !== b[at]);
  const ranked = [...folders.values()]
    .flatMap(({ of, files }) =>
      files.sort((a, b) => sharedStart(b, of) - sharedStart(a, of)).map((path, rank) => ({ path, rank })),
    )
    .sort((a, b) => a.rank - b.rank);
  const listed = ranked.slice(0, most).map(({ path }) => path);
  return { listed: listed.sort(), leftOut: ranked.length - listed.length };
}

export function inspectionSection(changes: Change[], tracked: string[], most: number): string {
  const own = changes.filter(({ path }) => !path.startsWith('.harness/history/'));
  const changed = own.filter(({ kind, path }) => kind !== 'deleted' && isWorthReading(path)).map(({ path }) => path);
  const { listed, leftOut } = neighboursOf(
    own.map(({ path }) => path),
    tracked,
    most,
  );
  return section(
    '## What to read',
    section('The changed files, each in full:', bullets(changed.map(code))),
    section('Their neighbours, as far as they hold code or documents:', bullets(listed.map(code))),
    leftOut > 0 &&
      `The bound of ${most} neighbours leaves out ${leftOut} more. Open one only to follow up a suspicion.`,
    'And the architecture documents, where the project has any. Follow a caller or a type into other files when the change bears on it.',
  );
}
