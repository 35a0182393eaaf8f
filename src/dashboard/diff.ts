import { LRUCache } from 'lru-cache';
import { prefixOf, toProjectPath } from '../platform/git/workspace/layout.js';
import type { Mask } from '../platform/secrets/mask.js';
import { escapeControls } from '../platform/text.js';
import { maskFor } from '../run/folder/secrets.js';
import { DIFF_TREE, treesOf, withoutReport, workSoFar, type Range } from '../run/folder/work.js';
import type { RunState } from '../run/state/state.js';
import type { Diff, DiffFile } from './api.js';
import {
  MOST_BYTES_OF_A_FILE,
  MOST_DIFF_BYTES,
  MOST_DIFF_FILES,
  MOST_DIFF_LINES,
  MOST_LINES_OF_A_FILE,
} from './limits.js';

const KINDS: Record<string, DiffFile['kind']> = { A: 'added', D: 'deleted', R: 'renamed' };
const MODES: Record<string, string> = {
  '100644': 'a plain file',
  '100755': 'executable',
  '120000': 'a symbolic link',
  '160000': 'a submodule',
};

const known = new LRUCache<string, Diff>({ max: 8 });

/** The lines of one file's patch, numbered. */
function linesOf(patch: string): DiffFile['lines'] {
  let at: { old: number; new: number } | undefined;
  return patch.split('\n').flatMap((line): DiffFile['lines'] => {
    const [, old, next] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    // Control characters are escaped and not dropped, since dropping one could hide code from the reviewer.
    const text = escapeControls(line.slice(1).replace(/\r$/, ''));
    if (old) {
      at = { old: Number(old), new: Number(next) };
      return [{ kind: 'hunk', text: `@${text}` }];
    }
    // A file that became a link, or the reverse, has two headers.
    if (line.startsWith('diff --git ')) at = undefined;
    if (!at) return [];
    if (line[0] === '\\') return [{ kind: 'hunk', text: 'No line break at the end of the file' }];
    if (line[0] === '+') return [{ kind: 'added', new: at.new++, text }];
    if (line[0] === '-') return [{ kind: 'removed', old: at.old++, text }];
    return line[0] === ' ' ? [{ kind: 'same', old: at.old++, new: at.new++, text }] : [];
  });
}

function describeMode(from: string, to: string): string | null {
  if (from === to || !MODES[to]) return null;
  if (MODES[from]) return `It was ${MODES[from]} (${from}), and is now ${MODES[to]} (${to}).`;
  return to === '100644' ? null : `It is ${MODES[to]} (${to}).`;
}

async function changedFiles({ git }: Range, compared: string[]): Promise<DiffFile[]> {
  const names = await git.records([...DIFF_TREE, '-z', '--raw', ...compared]);
  const counts = await git.records([...DIFF_TREE, '-z', '--numstat', ...compared]);
  const files: DiffFile[] = [];
  for (let name = 0, count = 0; name < names.length;) {
    const [from = '', to = '', , , status = ''] = (names[name++] ?? '').slice(1).split(' ');
    const kind = KINDS[status[0] ?? ''] ?? 'modified';
    const oldPath = kind === 'renamed' ? (names[name++] ?? null) : null;
    const path = names[name++] ?? '';
    const [added = 0, removed = 0] = (counts[count] ?? '').split('\t').map(Number);
    count += oldPath ? 3 : 1;
    const omitted = Number.isNaN(added) ? 'binary' : null;
    const mode = describeMode(from, to);
    files.push({ path, oldPath, kind, added: added || 0, removed: removed || 0, omitted, mode, lines: [] });
  }
  return files;
}

export async function diffBetween(range: Range, mask: Mask, prefix = '', pathspecs: string[] = []): Promise<Diff> {
  const trees = treesOf(range);
  const all = await changedFiles(range, [...trees, '--', ...pathspecs]);
  const files = all.slice(0, MOST_DIFF_FILES);
  const room = { lines: MOST_DIFF_LINES, bytes: MOST_DIFF_BYTES };
  for (const file of files.filter(({ omitted }) => !omitted)) {
    const paths = [file.path, file.oldPath ?? []].flat().map((path) => `:(literal)${path}`);
    const hasRoom = file.added + file.removed <= Math.min(room.lines, MOST_LINES_OF_A_FILE);
    const patch = hasRoom && (await range.git.bytes([...DIFF_TREE, '-p', ...trees, '--', ...paths]));
    // A file is shown whole or not at all, since the end of a line that was cut could hide anything.
    if (!patch || patch.length > Math.min(room.bytes, MOST_BYTES_OF_A_FILE)) file.omitted = 'large';
    else {
      file.lines = linesOf(mask.bytes(patch).toString());
      room.lines -= file.lines.length;
      room.bytes -= patch.length;
    }
  }
  for (const file of files) {
    file.path = toProjectPath(prefix, file.path);
    file.oldPath &&= toProjectPath(prefix, file.oldPath);
  }
  return { files, more: all.length - files.length };
}

/** What `storyrun diff` shows. */
export async function diffOf(state: RunState, fetched?: Range): Promise<Diff> {
  const range = fetched ?? (await workSoFar(state, { hasStore: true }));
  if (!range) return { files: [], more: 0 };
  const key = `${state.nonce} ${range.from} ${range.to}`;
  const diff =
    known.get(key) ??
    (await diffBetween(range, await maskFor(state), prefixOf(state.where), await withoutReport(state)));
  known.set(key, diff);
  return diff;
}
