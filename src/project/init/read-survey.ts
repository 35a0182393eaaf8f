import { realpath } from 'node:fs/promises';
import { dirname, join, posix, relative } from 'node:path';
import { listFolder } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { findTop, recentSubjects } from '../../platform/git/repository/repository.js';
import { pathsIn, readThroughLinks } from '../../platform/git/store/trees.js';
import type { Project } from '../../platform/git/types.js';
import { pathMatcher } from '../../platform/files/patterns.js';
import { CONFIG_FILES, findUpward } from '../find.js';
import { readText } from '../source.js';
import { MANIFESTS, WORTH_READING, type Survey } from './survey.js';

const INSTALLED = /(^|\/)(node_modules|\.?venv|__pycache__)\//;

/** The nearest folder of the checkout with a config or a manifest: one package of a monorepo, or the top. */
export async function findNewProject(cwd: string): Promise<Project> {
  const start = await realpath(cwd);
  const top = await findTop(start);
  for (let root = start; root.startsWith(top); root = dirname(root)) {
    const isConfigured = (await findUpward(root, CONFIG_FILES)) === root;
    if (isConfigured || root === top || (await listFolder(root)).some(pathMatcher(MANIFESTS))) return { root, top };
  }
  return { root: start, top };
}

async function listFiles(dir: string, ...which: string[]): Promise<string[]> {
  return (await Git.at(dir).records(['ls-files', '-z', ...which])).filter((file) => !INSTALLED.test(file));
}

function filesAbove(prefix: string, inRepository: string[]): string[] {
  const parent = `${posix.dirname(prefix)}/`;
  return inRepository
    .filter((file) => !file.includes('/') || parent.startsWith(`${posix.dirname(file)}/`))
    .map((file) => posix.basename(file));
}

export async function surveyProject({ root, top }: Project): Promise<Survey> {
  const [inRepository, tracked, untracked, subjects] = await Promise.all([
    root === top ? [] : listFiles(top),
    listFiles(root),
    listFiles(root, '--others', '--exclude-standard'),
    recentSubjects(top, 30),
  ]);
  const files = [...tracked, ...untracked];
  const texts: Survey['texts'] = {};
  for (const file of files.filter(pathMatcher(WORTH_READING))) {
    const text = await readText(join(root, file));
    if (typeof text === 'string') texts[file] = text;
  }
  const above = filesAbove(relative(top, root), inRepository);
  // With nothing committed yet, the first commit will hold all of it.
  return { files, committed: tracked.length > 0 ? tracked : files, above, texts, subjects };
}

/** Surveys the project as a commit has it, without reading the checkout. */
export async function surveyCommit({ root, top }: Project, commit: string): Promise<Survey> {
  const git = Git.at(top);
  const prefix = relative(top, root);
  const inRepository = (await pathsIn(git, commit)).filter((file) => !INSTALLED.test(file));
  const start = prefix && `${prefix}/`;
  const files = inRepository.filter((file) => file.startsWith(start)).map((file) => file.slice(start.length));
  const texts: Survey['texts'] = {};
  for (const file of files.filter(pathMatcher(WORTH_READING)))
    texts[file] = String((await readThroughLinks(git, commit, start + file)) ?? '');
  return { files, committed: files, above: prefix ? filesAbove(prefix, inRepository) : [], texts, subjects: [] };
}
