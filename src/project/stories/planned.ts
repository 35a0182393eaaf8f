import { basename, posix, resolve } from 'node:path';
import { decode } from '../../platform/files/decode.js';
import { exists } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { prefixOf, toRepositoryPath } from '../../platform/git/workspace/layout.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import { readBlob } from '../../platform/git/store/trees.js';
import type { Project } from '../../platform/git/types.js';
import type { Problem } from '../../platform/yaml/problem.js';
import type { Config } from '../config/schema.js';
import { PLAN_PREFIX, planBranch } from './ids.js';
import { storyIdSchema } from './schema.js';

export type StoryPlaces = Pick<Config, 'stories_dir'> & Partial<Pick<Config, 'plan_commit' | 'base_branch'>>;

/** Relative to the project. */
export const plannedFile = ({ stories_dir }: StoryPlaces, id: string): string => posix.join(stories_dir, `${id}.yaml`);

/**
 * Reads a story from the branch where `plan` committed it, for a checkout that lacks the file. A branch that was only
 * fetched counts too.
 */
export async function readPlanned(
  project: Project,
  config: StoryPlaces,
  id: string,
): Promise<{ branch: string; text: string | Problem } | undefined> {
  if (!storyIdSchema.safeParse(id).success) return undefined;
  const git = Git.at(project.top);
  const patterns = [`refs/heads/${planBranch(id)}`, `refs/remotes/*/${planBranch(id)}`];
  const branches = ((await git.ask(['for-each-ref', '--format=%(refname:lstrip=2)', ...patterns])) ?? '').split('\n');
  if (config.plan_commit === 'base') branches.push((await resolveBase(project.top, config.base_branch)).ref);
  for (const branch of branches.filter(Boolean)) {
    const bytes = await readBlob(git, branch, toRepositoryPath(prefixOf(project), plannedFile(config, id)));
    if (bytes) return { branch, text: decode(bytes) };
  }
  return undefined;
}

/**
 * The ids of the stories that `plan` has committed, which the checkout may not show. Remote branches are left out,
 * since those are other people's plans.
 */
export async function plannedIds(project: Project, config: StoryPlaces): Promise<string[]> {
  const git = Git.at(project.root);
  const names = (await git.run(['for-each-ref', '--format=%(refname:lstrip=3)', `refs/heads/${PLAN_PREFIX}`])).split(
    '\n',
  );
  const ids: string[] = [];
  for (const id of names) if (await readPlanned(project, config, id)) ids.push(id);
  if (config.plan_commit !== 'base') return ids;
  const { commit } = await resolveBase(project.top, config.base_branch);
  const files = await git.records(['ls-tree', '-z', '--name-only', commit, '--', `${config.stories_dir}/`]);
  return [...ids, ...files.filter((file) => file.endsWith('.yaml')).map((file) => basename(file, '.yaml'))];
}

/** The planned story to read in place of `path`, which is absolute. Undefined if the checkout has the file. */
export async function plannedInPlaceOf(
  project: Project,
  config: StoryPlaces,
  path: string,
): ReturnType<typeof readPlanned> {
  const id = basename(path, '.yaml');
  const isItsPlace = path === resolve(project.root, plannedFile(config, id));
  return isItsPlace && !(await exists(path)) ? readPlanned(project, config, id) : undefined;
}
