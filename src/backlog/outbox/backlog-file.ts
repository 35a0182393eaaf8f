import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { listFolder, readTextIfExists, writeText } from '../../platform/files/files.js';
import { paragraphs } from '../../platform/markdown/compose.js';
import { inline } from '../../platform/markdown/escape.js';
import type { Brief } from '../brief.js';
import { briefText } from '../text.js';

// The Markdown tracker keeps each brief in a file. People edit these files, so only the status line is read back.

const STATUS = /^status:[ \t]*["']?(\w*).*$/im;

export function backlogText(brief: Brief): string {
  const { key, column, category, severity, confidence, title } = brief;
  const head = stringify({ format: 1, key, status: 'open', column, category, severity, confidence });
  return `${paragraphs(`---\n${head}---`, `# ${inline(title)}`, briefText(brief))}\n`;
}

/**
 * `folder-gone` means that even the folder's `.gitignore` is gone, as after `git clean -x`. That does not close any
 * brief.
 */
export async function stateOfFile(path: string): Promise<'open' | 'closed' | 'gone' | 'folder-gone'> {
  // A file that cannot be read has not been closed.
  const text = await readTextIfExists(path).catch(() => '');
  if (text === undefined) return (await listFolder(dirname(path))).length > 0 ? 'gone' : 'folder-gone';
  return /^(closed|done)$/i.test(STATUS.exec(text)?.[1] ?? '') ? 'closed' : 'open';
}

/** Returns whether the file had a status line to change. */
export async function closeFile(path: string): Promise<boolean> {
  const text = await readTextIfExists(path);
  if (text === undefined || !STATUS.test(text)) return false;
  await writeText(path, text.replace(STATUS, 'status: closed'));
  return true;
}
