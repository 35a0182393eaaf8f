// Which stories a `run` command starts, and in what order. Nothing here makes or spends anything.
import { inOrder } from '../../core/batch/dependencies.js';
import { overlapWarnings, plannedPaths } from '../../core/batch/overlap.js';
import type { Config } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { listPaths } from '../../core/run/narrate.js';
import { statusOf } from '../../core/run/status.js';
import type { Story } from '../../core/story.js';
import { oneLine, plural } from '../../core/text.js';
import { Git } from '../../host/git/command.js';
import { resolveBase } from '../../host/git/repository.js';
import { Standings } from '../../host/git/standing.js';
import { loadConfig } from '../../host/project/index.js';
import { idOf } from '../../host/project/library.js';
import { plannedIds } from '../../host/project/planned.js';
import { listStories } from '../../host/project/stories.js';
import { planOf } from '../../host/runs/record.js';
import { say } from '../output.js';
import { type Place, readRun, readRuns } from '../runs/locate.js';
import { type Admitted, type StartOptions, admit } from '../runs/start.js';

async function standingsAt(place: Place, config: Config, ref: string | undefined): Promise<Standings> {
  const { commit } = await resolveBase(place.project.top, ref ?? config.base_branch);
  const deliveredAt = async (id: string): Promise<string | null | undefined> =>
    (await readRun(place, id))?.state.delivered;
  return new Standings(Git.at(place.project.root), config, commit, deliveredAt);
}

/** The ids of all the stories that are still to be done. */
export async function openStories(place: Place, { base }: StartOptions): Promise<string[]> {
  const { config } = await loadConfig(place.project);
  const standings = await standingsAt(place, config, base);
  const ids = new Set([
    ...(await listStories(place.project, config)).map(idOf),
    ...(await plannedIds(place.project, config)),
  ]);
  const open: string[] = [];
  for (const id of ids) {
    const state = (await readRun(place, id))?.state;
    // Git still shows a reopened story as it was first completed.
    if (state?.delivered && !state.completed) open.push(id);
    else if ((await standings.of(id)).kind !== 'absent') continue;
    else if (!state?.completed) open.push(id);
    else
      say(`note: ${id} is left out: its run has completed, though ${state.branch} no longer holds the work.`, 'yellow');
  }
  return open;
}

/** One refusal starts none of them, so all are told at once. */
export async function admitAll(place: Place, stories: string[], options: StartOptions): Promise<Admitted[]> {
  const admitted = new Map<string, Admitted>();
  const refusals: UserError[] = [];
  for (const story of stories) {
    try {
      const admission = await admit(place, story, options);
      if (!admitted.has(admission.id)) admitted.set(admission.id, admission);
    } catch (error) {
      if (!(error instanceof UserError) || stories.length === 1) throw error;
      refusals.push(error);
    }
  }
  if (refusals.length > 0) {
    const told = new Set(refusals.map(({ message, next }) => [message, next].filter(Boolean).join('\n')));
    throw new UserError([...told].join('\n\n'), { next: 'No story was started.' });
  }
  await refuseUnmet(place, admitted, options);
  const graph = new Map([...admitted].map(([id, { story }]) => [id, story?.depends_on ?? []]));
  return inOrder(graph).flatMap((id) => admitted.get(id) ?? []);
}

/** A story that waited for one which nobody has started would wait for ever. */
async function refuseUnmet(place: Place, admitted: Map<string, Admitted>, { base }: StartOptions): Promise<void> {
  let standings: Standings | undefined;
  for (const { id, story, earlier } of admitted.values()) {
    const unmet: string[] = [];
    for (const need of earlier ? [] : (story?.depends_on ?? [])) {
      if (admitted.has(need) || (await readRun(place, need))?.recordOnly === false) continue;
      standings ??= await standingsAt(place, (await loadConfig(place.project)).config, base);
      if ((await standings.of(need)).kind === 'absent') unmet.push(need);
    }
    if (unmet.length === 0) continue;
    throw new UserError(`${id} depends on ${listPaths(unmet)}, which nobody has started or completed.`, {
      next: `Start them together: \`storyrun run ${[...unmet, ...admitted.keys()].join(' ')}\`, or \`storyrun run --all\`.`,
    });
  }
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

/** Runs that other commands have started count too. */
export async function warnOfOverlap(place: Place, admitted: Admitted[]): Promise<void> {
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
