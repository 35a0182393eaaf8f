import { nextId } from '../../core/ids.js';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { stringify } from 'yaml';
import { titleFrom } from '../../core/commit-message.js';
import { writeText } from '../../host/files.js';
import { Git } from '../../host/git/command.js';
import { resolveBase } from '../../host/git/repository.js';
import { loadConfig, loadPlan } from '../../host/project/index.js';
import { checkedMessage } from './control.js';
import { type Place, runIds } from './locate.js';
import { type Admitted, type StartOptions, admitPlan } from './start.js';

/** Past every run, branch and merged report, so that a fresh clone does not use a number again. */
async function freeId(place: Place, ref: string | undefined): Promise<string> {
  const { config } = await loadConfig(place.project);
  const git = Git.at(place.project.root);
  const { commit } = await resolveBase(place.project.top, ref ?? config.base_branch);
  const names = await Promise.all([
    git.run(['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes']),
    git.run(['ls-tree', '--name-only', commit, '--', `${config.history_dir}/`, `${config.stories_dir}/`]),
  ]);
  return nextId('quick', [...names, ...(await runIds(place))]);
}

/** Makes a story of a sentence. Its file goes beside the run's record, where git ignores it and the person can edit it. */
export async function admitMessage(place: Place, message: string, options: StartOptions): Promise<Admitted> {
  const text = checkedMessage(message);
  const id = await freeId(place, options.base);
  const title = titleFrom(text);
  const story = { story: { id, title }, pipeline: options.pipeline ?? 'quick', acceptance_criteria: [text] };
  const storyText = `# yaml-language-server: $schema=../schemas/story.json\n${stringify(story, { lineWidth: 0 })}`;

  const folder = await mkdtemp(join(tmpdir(), 'storyrun-quick-'));
  const draft = join(folder, `${id}.yaml`);
  const { plan, warnings } = await writeText(draft, storyText)
    .then(() => loadPlan(place.project, draft, { pipeline: options.pipeline }))
    .finally(() => rm(folder, { recursive: true }));
  const file = join(place.runsDir, `${id}.yaml`);
  const kept = { ...plan, chosenPipeline: undefined, storyFile: relative(place.project.root, file) };
  return {
    id,
    ...(await admitPlan(place, { plan: kept, warnings }, options, {
      onCreated: () => writeText(file, storyText),
      onTaken: async (link, batch) => (await admitMessage(place, message, options)).begin(link, batch),
    })),
  };
}
