import { join } from 'node:path';
import { readTextIfExists } from '../files.js';
import type { Project } from '../git/types.js';
import { CONFIG_FILES } from './find.js';

/** A few keys of the config, for commands that must work while it is broken. Loads no parser unless one of them is set. */
export async function looseSettings<K extends string>({ root }: Project, keys: K[]): Promise<{ [key in K]?: string }> {
  const texts = await Promise.all(CONFIG_FILES.map((file) => readTextIfExists(join(root, file)).catch(() => '')));
  const text = texts.find((found) => keys.some((key) => new RegExp(`^[^#\\n]*${key}`, 'm').test(found ?? '')));
  if (!text) return {};
  const document = (await import('yaml')).parseDocument(text, { schema: 'failsafe' });
  const found = keys.flatMap((key) => {
    const value = document.get(key);
    return typeof value === 'string' && !/^(|~|null)$/.test(value.trim()) ? [[key, value.trim()]] : [];
  });
  return Object.fromEntries(found) as { [key in K]?: string };
}
