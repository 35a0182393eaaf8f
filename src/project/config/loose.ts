import { join } from 'node:path';
import type { Document } from 'yaml';
import { readTextIfExists } from '../../platform/files/files.js';
import type { Project } from '../../platform/git/types.js';
import { CONFIG_FILES } from '../find.js';

/** Parses the config only if one of the keys appears in it, since loading the YAML parser slows quick commands. */
async function documentWith({ root }: Project, keys: string[]): Promise<Document | undefined> {
  const texts = await Promise.all(CONFIG_FILES.map((file) => readTextIfExists(join(root, file)).catch(() => '')));
  const text = texts.find((found) => keys.some((key) => new RegExp(`^[^#\\n]*${key}`, 'm').test(found ?? '')));
  return text ? (await import('yaml')).parseDocument(text, { schema: 'failsafe' }) : undefined;
}

/** Whether the config sets this key, rather than leaving it to its default. */
export const hasSetting = async (project: Project, key: string): Promise<boolean> =>
  (await documentWith(project, [key]))?.has(key) ?? false;

/** Reads a few keys of the config without validating it, for commands that must work while it is broken. */
export async function looseSettings<K extends string>(project: Project, keys: K[]): Promise<{ [key in K]?: string }> {
  const document = await documentWith(project, keys);
  const found = keys.flatMap((key) => {
    const value = document?.get(key);
    return typeof value === 'string' && !/^(|~|null)$/.test(value.trim()) ? [[key, value.trim()]] : [];
  });
  return Object.fromEntries(found) as { [key in K]?: string };
}
