import type { Change } from '../../platform/git/change.js';
import { bullets, code, section } from '../../platform/markdown/compose.js';
import { isWorthReading, type Neighbour } from './neighbours.js';

/** `neighbours` are ranked, and only the first `most` are listed. */
export function inspectionSection(changes: Change[], neighbours: Neighbour[], most: number): string {
  const changed = changes.filter(({ kind, path }) => kind !== 'deleted' && isWorthReading(path));
  const listed = neighbours.slice(0, most);
  return section(
    '## What to read',
    section('The changed files, each in full:', bullets(changed.map(({ path }) => code(path)))),
    section(
      'Their neighbours, the closest first, as far as the change bears on them:',
      bullets(listed.map(({ path, why }) => `${code(path)}: ${why.join(', ')}`)),
    ),
    neighbours.length > most && `${neighbours.length - most} more are left out.`,
    'And the architecture documents, where the project has any. Follow a caller or a type into other files when the change bears on it.',
  );
}
