import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { stringify } from 'yaml';
import { GATES } from '../../gates/index.js';
import { writeText } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { nextId } from '../../platform/ids.js';
import { oneLine } from '../../platform/text.js';
import { titleFrom } from '../../project/commits/message.js';
import { loadConfig } from '../../project/config/load.js';
import { loadPlan } from '../../project/plan/load.js';
import { planOf } from '../folder/record.js';
import { checkedMessage } from '../handle/control.js';
import { readRuns, runIds, type ProjectFolders } from '../handle/locate.js';
import { statusOf } from '../state/status.js';
import type { Admitted, StartOptions } from './options.js';
import { admit, admitPlan } from './start.js';

/**
 * Returns an id above that of every run, branch and merged report, so that a fresh clone does not use a number again.
 */
export async function freeId(place: ProjectFolders, ref: string | undefined, taken: string[]): Promise<string> {
  const { config } = await loadConfig(place.project);
  const git = Git.at(place.project.root);
  const { commit } = await resolveBase(place.project.top, ref ?? config.base_branch);
  const names = await Promise.all([
    git.run(['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes']),
    git.run(['ls-tree', '--name-only', commit, '--', `${config.history_dir}/`, `${config.stories_dir}/`]),
  ]);
  return nextId('quick', [...names, ...(await runIds(place)), ...taken]);
}

/** Finds an unfinished run of the same sentence, since starting another would pay for the work twice. */
async function sameRequest(
  place: ProjectFolders,
  text: string,
  { base, pipeline = 'quick' }: StartOptions,
): Promise<string | undefined> {
  for (const { state, recordOnly } of await readRuns(place, () => {})) {
    const isOpen = !recordOnly && !state.completed && statusOf(state) !== 'cancelled';
    const plan = isOpen && /^quick-\d+$/.test(state.id) && (await planOf(state));
    if (!plan || plan.pipeline.name !== pipeline || (base ?? state.baseRef) !== state.baseRef) continue;
    if (oneLine(plan.story.acceptance_criteria.join(' '), Infinity) === oneLine(text, Infinity)) return state.id;
  }
  return undefined;
}

export const quickStoryText = (id: string, text: string, pipeline = 'quick'): string => {
  const story = { story: { id, title: titleFrom(text) }, pipeline, acceptance_criteria: [text] };
  return `# yaml-language-server: $schema=../schemas/story.json\n${stringify(story, { lineWidth: 0 })}`;
};

export async function loadQuickPlan(
  project: Project,
  id: string,
  text: string,
  { pipeline, agentFlags }: Pick<StartOptions, 'pipeline' | 'agentFlags'>,
): ReturnType<typeof loadPlan> {
  const folder = await mkdtemp(join(tmpdir(), 'storyrun-quick-'));
  const draft = join(folder, `${id}.yaml`);
  return writeText(draft, quickStoryText(id, text, pipeline))
    .then(() => loadPlan(project, draft, { pipeline, agentFlags, gates: GATES }))
    .finally(() => rm(folder, { recursive: true }));
}

/** Makes a story of a sentence. Its file goes beside the run's record, where git ignores it and the person can edit it. */
export async function admitMessage(
  place: ProjectFolders,
  message: string,
  options: StartOptions,
  inPool: string[],
): Promise<Admitted> {
  const text = checkedMessage(message);
  const id = await freeId(place, options.base, inPool);
  // This comes after the id is chosen, so that of two commands at once, the second either sees this run or finds its id
  // taken.
  const earlier = await sameRequest(place, text, options);
  if (earlier) return admit(place, earlier, options);
  const { plan, warnings } = await loadQuickPlan(place.project, id, text, options);
  const file = join(place.runsDir, `${id}.yaml`);
  const kept = { ...plan, chosenPipeline: undefined, storyFile: relative(place.project.root, file) };
  return {
    id,
    ...(await admitPlan(place, { plan: kept, warnings }, options, {
      onCreated: () => writeText(file, plan.storyText),
      onTaken: async (link, batch) => (await admitMessage(place, message, options, inPool)).begin(link, batch),
    })),
  };
}
