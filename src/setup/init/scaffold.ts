import { IGNORE_LOCAL_CONFIG } from '../../project/config/local.js';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { hasCode } from '../../platform/errors.js';
import { exists, listFolder } from '../../platform/files/files.js';
import type { Project } from '../../platform/git/types.js';
import { FORMATTER_SETTINGS } from '../../platform/markdown/formatter-marks.js';
import { packagePath } from '../../platform/package.js';
import type { Config } from '../../project/config/schema.js';
import { NPM_IGNORE } from '../../project/npm-ignore.js';

export const EXAMPLE_STORY = '.harness/examples/story-001.yaml';

/** By the path of each schema in the package, where its copy goes. A link would work on one machine only. */
export const SCHEMA_COPIES = {
  'schemas/config.json': '.harness/schemas/config.json',
  'schemas/story.json': '.harness/schemas/story.json',
};

/** Creates a file, and returns false if something is there already. */
export async function createFile({ root }: Project, path: string, text: string): Promise<boolean> {
  await mkdir(dirname(join(root, path)), { recursive: true });
  try {
    await writeFile(join(root, path), text, { flag: 'wx' });
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/** Adds the starter files that are missing, and returns their paths. A project with standards gets none of ours. */
export async function scaffold(
  project: Project,
  { standards_dir, stories_dir }: Pick<Config, 'standards_dir' | 'stories_dir'>,
): Promise<string[]> {
  const hasStandards = (await listFolder(join(project.root, standards_dir))).some((name) => name.endsWith('.md'));
  const standards = hasStandards ? [] : await listFolder(packagePath('templates/init/standards'));
  const copies = [
    ...standards.map((name) => [`templates/init/standards/${name}`, posix.join(standards_dir, name)] as const),
    ['templates/init/examples/story-001.yaml', EXAMPLE_STORY] as const,
    ...Object.entries(SCHEMA_COPIES),
  ];
  await mkdir(join(project.root, stories_dir), { recursive: true });
  const written: string[] = [];
  for (const [original, path] of copies)
    if (await createFile(project, path, await readFile(packagePath(original), 'utf8'))) written.push(path);
  // Otherwise the project's format check would fail on these files, on run records, and on loosely written stories.
  for (const [name, text] of Object.entries(FORMATTER_SETTINGS))
    if (await createFile(project, `.harness/${name}`, text)) written.push(`.harness/${name}`);
  if (await createFile(project, '.harness/.gitignore', IGNORE_LOCAL_CONFIG)) written.push('.harness/.gitignore');
  const isPackage = await exists(join(project.root, 'package.json'));
  if (isPackage && (await createFile(project, NPM_IGNORE.path, NPM_IGNORE.text))) written.push(NPM_IGNORE.path);
  return written;
}
