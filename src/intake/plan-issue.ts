// Makes a story of an issue with nobody watching, and only once: what an earlier try left is taken up.
import { approveAndLand } from '../planning/approve.js';
import { loadPlanningContext } from '../planning/context.js';
import { draftsOf } from '../planning/describe-drafts.js';
import { createDraft, draftsDir, type Draft } from '../planning/drafts.js';
import { describeOutcome } from '../planning/outcome.js';
import type { Request } from '../planning/prompt.js';
import { sourceOfIssue } from '../planning/request.js';
import { readText } from '../project/source.js';
import { say } from '../platform/terminal/output.js';
import type { Config } from '../project/config/schema.js';
import { idOf } from '../project/pipelines/library.js';
import { listStories } from '../project/stories/find.js';
import { plannedIds, readPlanned } from '../project/stories/planned.js';
import { readStory } from '../project/stories/read.js';
import type { ProjectFolders } from '../run/handle/locate.js';

export const draftOfIssue = async (place: ProjectFolders, number: number): Promise<Draft | undefined> =>
  (await draftsOf(place)).find(({ progress }) => progress.request.source === sourceOfIssue(number));

/** The stories that were last planned from the issue, in their order, from the checkout or a branch of `plan`. */
async function storiesOfIssue({ project }: ProjectFolders, config: Config, number: number): Promise<string[]> {
  const texts = new Map<string, unknown>();
  for (const id of await plannedIds(project, config)) texts.set(id, (await readPlanned(project, config, id))?.text);
  for (const file of await listStories(project, config)) texts.set(idOf(file), await readText(file));
  const planned = [...texts].flatMap(([id, text]) => {
    const approval = typeof text === 'string' ? readStory(text, id).value?.approval : undefined;
    return approval?.source === sourceOfIssue(number) ? { id, at: approval.at } : [];
  });
  const latest = planned
    .map(({ at }) => at)
    .sort()
    .at(-1);
  return planned
    .flatMap(({ id, at }) => (at === latest ? id : []))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

interface Asked {
  number: number;
  /** It is called only if planning has not begun. */
  request(): Promise<Request>;
  pipeline?: string;
  /** With false, it stops at a pause. */
  wait: boolean;
}

/** Returns the ids of its stories, in their order, or throws a Halt if a planning turn has stopped. */
export async function planIssue(place: ProjectFolders, config: Config, asked: Asked): Promise<string[]> {
  const { number, pipeline, wait } = asked;
  const unfinished = await draftOfIssue(place, number);
  const known = unfinished ? [] : await storiesOfIssue(place, config, number);
  if (known.length > 0) {
    say(`Issue ${number} is planned already, as ${known.join(', ')}.`);
    return known;
  }
  const context = { ...(await loadPlanningContext(place)), wait };
  if (pipeline !== undefined) context.pipelineNamed(pipeline);
  const start = async (): Promise<Draft> =>
    createDraft(draftsDir(place.home.dir, place.key), { request: await asked.request(), base: context.base.commit });
  const draft = await (unfinished?.take() ?? start());
  // The story's file goes to the remote with the story's own branch.
  const landed = await approveAndLand(context, draft, { yes: true, pipeline, push: false });
  say(describeOutcome(landed));
  for (const note of landed.notes) say(note, 'yellow');
  return landed.stories.map(({ id }) => id);
}
