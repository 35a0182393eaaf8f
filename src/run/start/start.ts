import { isDeepStrictEqual } from 'node:util';
import { mergeAgentFlags } from '../../project/config/overrides.js';
import { relative, resolve } from 'node:path';
import { GATES } from '../../gates/index.js';
import { UserError } from '../../platform/errors.js';
import { uncommittedPaths } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { say } from '../../platform/terminal/output.js';
import { listPaths, oneLine } from '../../platform/text.js';
import { storyIdOf } from '../../project/stories/file-names.js';
import { findStory } from '../../project/stories/find.js';
import { loadConfig } from '../../project/config/load.js';
import { loadPlan } from '../../project/plan/load.js';
import type { Plan } from '../../project/plan/plan.js';
import { planOf } from '../folder/record.js';
import type { Link } from '../handle/engine-connection.js';
import { locateRun, readRun, type ProjectFolders } from '../handle/locate.js';
import { handOver, send } from '../handle/requests.js';
import { refuseOwnTurn } from '../handle/shell.js';
import type { RunState } from '../state/state.js';
import { facts } from '../view/describe.js';
import { statusJson } from '../view/status-json.js';
import { createRun, introduce } from './create.js';
import type { Admission, Admitted, Asking, StartOptions } from './options.js';
import { findOrigin } from './origin.js';
import {
  alreadyCompleted,
  checkRunnable,
  refuseOtherBase,
  refuseOtherPipeline,
  refuseRunOfOtherHome,
} from './refusals.js';
import { admitResume } from './resume.js';

/**
 * Finds the story's file. A run under way needs none, so it can be followed while its story or the config is being
 * edited.
 */
async function storyFileOf({ project }: ProjectFolders, story: string, { settings }: StartOptions): Promise<string> {
  return findStory(project, (await loadConfig(project, await settings?.())).config, story);
}

/** Decides what `run STORY` does: start it, resume it or follow it. `story` is an id or a path. */
export async function admit(
  place: ProjectFolders,
  story: string,
  options: StartOptions & Asking = {},
): Promise<Admitted> {
  const file = (await readRun(place, story)) ? undefined : await storyFileOf(place, story, options);
  const id = storyIdOf(file ?? story);
  refuseOwnTurn(id);
  const run = await readRun(place, id);
  if (run?.state.completed) throw await alreadyCompleted(run.state);
  if (run?.recordOnly) await refuseRunOfOtherHome(run.state);
  if (run?.recordOnly && run.state.build) {
    throw new UserError(`${id} has only its record here, and a build cannot go on from that.`, {
      next: `Set STORYRUN_HOME to the home that ran it, or start anew: \`storyrun build GOAL --base ${run.state.published ? run.state.branch : run.state.baseRef}\`.`,
    });
  }
  if (!run || run.recordOnly) {
    return { id, ...(await admitNew(place, file ?? (await storyFileOf(place, story, options)), options, run?.state)) };
  }
  refuseOtherBase(run.state, options.base);
  await refuseOtherPipeline(run.state, options.pipeline);
  const earlier = run.state;
  // Resuming would waive the reserve or the stop at overage, and only a person who names the story may do that.
  const isLeftToWake = earlier.hold?.until !== undefined && (options.all || options.scheduled !== undefined);
  if (earlier.hold && !isLeftToWake) return { id, earlier, ...(await admitResume(run, { ...options, file })) };
  const frozen = await planOf(earlier);
  return { id, earlier, story: frozen?.story, begin: (link, batch) => rejoin(link, earlier, options, batch) };
}

/** Starts, resumes or rejoins one story, and returns once the engine has it. */
export async function startRun(
  place: ProjectFolders,
  link: Link,
  story: string,
  options: StartOptions = {},
): Promise<RunState> {
  return (await admit(place, story, options)).begin(link);
}

async function admitNew(
  place: ProjectFolders,
  file: string,
  options: StartOptions,
  record?: RunState,
): Promise<Admission> {
  const loaded = await loadPlan(
    place.project,
    file,
    { pipeline: options.pipeline, agentFlags: options.agentFlags, gates: GATES },
    await options.settings?.(),
  );
  return admitPlan(place, loaded, options, { record });
}

interface Circumstances {
  /** What an earlier run of the story, in a home that is gone, left in the record. */
  record?: RunState;
  onCreated?: () => Promise<void>;
  /** Another command has just started a run under this id. By default that one is followed. */
  onTaken?: Admission['begin'];
}

export async function admitPlan(
  place: ProjectFolders,
  { plan, warnings }: { plan: Plan; warnings: string[] },
  options: StartOptions,
  { record, onCreated, onTaken }: Circumstances,
): Promise<Admission> {
  const { project } = place;
  const origin = await findOrigin(project, plan, options);
  const [{ payers }, leftOut] = await Promise.all([
    checkRunnable(project, plan, origin.base),
    uncommittedWork(project, plan),
  ]);
  return {
    story: plan.story,
    async begin(link, batch) {
      await link.start();
      // Step numbers go on from those of the earlier run, so that its records are kept.
      const counter = record?.counter ?? 0;
      const outline = { ...origin, allowRed: Boolean(options.allowRed), counter, queueing: { hasSlot: false }, batch };
      const state = await createRun(place, plan, outline, onCreated);
      if (!state && onTaken) return onTaken(link, batch);
      if (!state) return rejoin(link, (await locateRun(plan.story.story.id, project.root)).state, {}, batch);
      introduce(link, state, plan, { payers, warnings });
      if (leftOut.length > 0) say(`Uncommitted changes are not included: ${listPaths(leftOut)}`, 'yellow');
      return handOver(link, state);
    },
  };
}

/** The plan is read from the checkout as it stands, so its own files need no commit. */
async function uncommittedWork({ root, top }: Project, plan: Plan): Promise<string[]> {
  const { stories_dir, runs_dir, standards_dir } = plan.config;
  const frozen = ['.harness', plan.storyFile, stories_dir, runs_dir, standards_dir].map(
    (path) => `${relative(top, resolve(root, path))}/`,
  );
  return (await uncommittedPaths(top)).filter((path) => !frozen.some((folder) => `${path}/`.startsWith(folder)));
}

async function rejoin(
  link: Link,
  state: RunState,
  { allowRed, agentFlags }: StartOptions,
  batch?: string,
): Promise<RunState> {
  const current = await (batch ? send(link, state, { type: 'bind', batch }) : handOver(link, state));
  say(`${state.id} is already under way: ${oneLine(state.title)}`, 'bold');
  const url = statusJson(current, link.engine()).ui_url;
  if (url) say(facts(['Temporal', url]));
  if (allowRed && !state.allowRed) say('--allow-red does not change a run that is under way.', 'yellow');
  const kept = agentFlags && (await planOf(current))?.agentFlags;
  if (agentFlags && !isDeepStrictEqual(mergeAgentFlags(kept, agentFlags), kept))
    say(
      `It keeps its agent, model and effort. To change them, \`storyrun pause ${state.id}\` and run this again.`,
      'yellow',
    );
  return current;
}
