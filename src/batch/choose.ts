// Chooses which stories a `run` command starts, and in what order. Nothing here creates or spends anything.
import { GATES } from '../gates/index.js';
import { UserError } from '../platform/errors.js';
import { DamagedFile, unlessDamaged } from '../platform/files/stored.js';
import { holds } from '../platform/git/repository/combine.js';
import { Git } from '../platform/git/command.js';
import { resolveBase } from '../platform/git/repository/repository.js';
import { lazily } from '../platform/lazily.js';
import { say } from '../platform/terminal/output.js';
import { listPaths, oneLine, plural } from '../platform/text.js';
import { checkConfig, loadConfig } from '../project/config/load.js';
import type { Config } from '../project/config/schema.js';
import { storyIdOf } from '../project/stories/file-names.js';
import { listStories } from '../project/stories/find.js';
import { inOrder } from '../project/stories/graph.js';
import { plannedIds } from '../project/stories/planned.js';
import type { Story } from '../project/stories/schema.js';
import { Standings } from '../project/stories/standing.js';
import { planOf } from '../run/folder/record.js';
import { readRun, readRuns, type ProjectFolders } from '../run/handle/locate.js';
import type { LeftOut } from '../run/limits/batch.js';
import type { Admitted, Asking, StartOptions } from '../run/start/options.js';
import { admit } from '../run/start/start.js';
import type { RunState } from '../run/state/state.js';
import { statusOf } from '../run/state/status.js';
import { isUnbuilt } from '../run/transitions/slots.js';
import { whyLeftAlone } from './left-out.js';
import { overlapWarnings, plannedPaths } from './overlap.js';

export interface Choice {
  /** Each story comes after those that it depends on. */
  admitted: Admitted[];
  leftOut: LeftOut[];
}

async function standingsAt(place: ProjectFolders, config: Config, ref: string | undefined): Promise<Standings> {
  const { commit } = await resolveBase(place.project.top, ref ?? config.base_branch);
  const deliveredAt = async (id: string): Promise<string | null | undefined> =>
    (await readRun(place, id).catch(() => undefined))?.state.delivered;
  return new Standings(Git.at(place.project.root), config, commit, deliveredAt);
}

/** The ids of all the stories that are still to be done. */
async function openStories(place: ProjectFolders, config: Config, standings: Standings): Promise<string[]> {
  const ids = new Set([
    ...(await listStories(place.project, config)).map(storyIdOf),
    ...(await plannedIds(place.project, config)),
  ]);
  const open: string[] = [];
  for (const id of ids) {
    // A state that cannot be read is reported later, for that story alone.
    const state = (await readRun(place, id).catch(() => undefined))?.state;
    // Git still shows a reopened story as it was first completed.
    if (state?.delivered && !state.completed) open.push(id);
    else if ((await standings.of(id)).kind !== 'absent') continue;
    else if (!state?.completed) open.push(id);
    else
      say(
        `note: ${id} is left out: its run has completed, though ${state.branch} is not as it was delivered.`,
        'yellow',
      );
  }
  return open;
}

/** If a person merged a stopped run's work, `--all` takes the story for finished. Naming the story still runs it. */
async function takenOverByHand(state: RunState, { all }: Asking): Promise<LeftOut | undefined> {
  const { id, hold, published, delivered, base, baseRef, where } = state;
  if (!all || !hold || !published || published === delivered || published === base) return undefined;
  if (!(await holds(Git.at(where.top), baseRef, published))) return undefined;
  const next = `\`storyrun run ${id}\` finishes it. If you have, \`storyrun cancel ${id}\` and take it out of any depends_on.`;
  return { id, code: 'stopped', message: `${baseRef} already holds its unfinished work. ${next}` };
}

const inFull = ({ message, next }: UserError): string => [message, next].filter(Boolean).join('\n');

/**
 * If any story is refused, a person is told of all refusals at once and no story starts. A scheduled run starts what it
 * can, since nobody is there to fix the rest.
 */
export async function choose(
  place: ProjectFolders,
  named: string[],
  asked: StartOptions & Asking,
  refusalsElsewhere: (ids: string[]) => Promise<Map<string, UserError>>,
): Promise<Choice> {
  // The config is read late, so that a run under way can be followed while the config is being edited.
  const settings = lazily(() => checkConfig(place.project, { gates: GATES }));
  const config = async (): Promise<Config> => (await loadConfig(place.project, await settings())).config;
  const standings = lazily(async () => standingsAt(place, await config(), asked.base));
  const stories = asked.all ? await openStories(place, await config(), await standings()) : [...named];
  const isScheduled = asked.scheduled !== undefined;

  const admitted = new Map<string, Admitted>();
  const leftOut = new Map<string, LeftOut>();
  const refusals: UserError[] = [];
  const refuse = (id: string, error: unknown): void => {
    const holdsUpNoOther = isScheduled || (asked.all && error instanceof DamagedFile);
    if (!(error instanceof UserError) || (stories.length === 1 && !isScheduled)) throw error;
    admitted.delete(id);
    leftOut.set(id, { id, code: 'refused', message: inFull(error) });
    if (!holdsUpNoOther) refusals.push(error);
  };

  // The stories of a split were approved together, so naming one also starts those before it that nobody has started.
  async function addStoryBefore({ story }: Admitted): Promise<void> {
    const id = story?.approval?.follows;
    if (!id || !story.depends_on?.includes(id) || stories.map(storyIdOf).includes(id)) return;
    const hasRun = (await unlessDamaged(readRun(place, id)))?.recordOnly === false;
    if (!hasRun && (await (await standings()).of(id)).kind === 'absent') stories.push(id);
  }

  for (const story of stories) {
    try {
      const state = (await readRun(place, storyIdOf(story)))?.state;
      const why = state && (whyLeftAlone(state, asked) ?? (await takenOverByHand(state, asked)));
      if (why) leftOut.set(why.id, why);
      else if (isScheduled && state?.completed) say(`${state.id} has completed meanwhile.`);
      else {
        const admission = await admit(place, story, { ...asked, settings, standings });
        if (!admitted.has(admission.id)) admitted.set(admission.id, admission);
        await addStoryBefore(admission);
      }
    } catch (error) {
      refuse(storyIdOf(story), error);
    }
  }
  for (const [id, error] of await refusalsElsewhere([...admitted.keys()])) refuse(id, error);

  // Every dependency must be started or done, or the story that needs it would wait for ever.
  const graph = new Map([...admitted].map(([id, { story }]) => [id, story?.depends_on ?? []]));
  const order = inOrder(graph);
  for (const id of order) {
    const { earlier } = admitted.get(id) as Admitted;
    const unmet: string[] = [];
    for (const need of earlier && !isUnbuilt(earlier) ? [] : (graph.get(id) ?? [])) {
      if (admitted.has(need)) continue;
      if (!leftOut.has(need) && (earlier || (await unlessDamaged(readRun(place, need)))?.recordOnly === false))
        continue;
      if ((await (await standings()).of(need)).kind === 'absent') unmet.push(need);
    }
    const passedOver = unmet.find((need) => leftOut.has(need));
    if (passedOver) {
      admitted.delete(id);
      leftOut.set(id, { id, code: 'dependency', message: `It depends on ${passedOver}.` });
    } else if (unmet.length > 0) {
      const next = `Start them together: \`storyrun run ${[...unmet, ...graph.keys()].join(' ')}\`, or \`storyrun run --all\`.`;
      refuse(
        id,
        new UserError(`${id} depends on ${listPaths(unmet)}, which nobody has started or completed.`, { next }),
      );
    }
  }

  if (refusals.length > 0)
    throw new UserError([...new Set(refusals.map(inFull))].join('\n\n'), { next: 'No story was started.' });
  return { admitted: order.flatMap((id) => admitted.get(id) ?? []), leftOut: [...leftOut.values()] };
}

export function listAdmitted(admitted: Admitted[]): void {
  const width = Math.max(...admitted.map(({ id }) => id.length));
  say(`${plural(admitted.length, 'story', 'stories')} to run:`, 'bold');
  for (const { id, story, earlier } of admitted) {
    const remarks = [
      story?.depends_on?.length && `after ${listPaths(story.depends_on)}`,
      earlier && `now ${statusOf(earlier)}`,
    ].filter(Boolean);
    const title = oneLine(story?.story.title ?? earlier?.title ?? '', 60);
    say(`  ${id.padEnd(width)}  ${title}${remarks.length > 0 ? ` (${remarks.join('; ')})` : ''}`);
  }
}

/** Warns of stories that plan to change the same files. Runs that other commands have started count too. */
export async function warnOfOverlap(place: ProjectFolders, admitted: Admitted[]): Promise<void> {
  const stories: Story[] = admitted.flatMap(({ story }) => story ?? []);
  const starting = new Set(admitted.filter(({ earlier }) => !earlier).map(({ id }) => id));
  if (!stories.some((story) => starting.has(story.story.id) && plannedPaths(story).length > 0)) return;
  for (const { state, recordOnly } of await readRuns(place, () => {})) {
    const isOver = recordOnly || state.completed || statusOf(state) === 'cancelled';
    const story = !isOver && !admitted.some(({ id }) => id === state.id) && (await planOf(state))?.story;
    if (story) stories.push(story);
  }
  for (const warning of overlapWarnings(stories, starting)) say(`warning: ${warning}`, 'yellow');
}
