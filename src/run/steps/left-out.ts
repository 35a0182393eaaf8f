// Handles what a turn leaves in the worktree that will not be committed, such as ignored files. It is saved, reported
// to the stage, and judged with the candidate.
import { join } from 'node:path';
import { remindersDir } from '../../agents/hooks/files.js';
import { NOTES_REMINDER } from '../../agents/outputs/check-turn.js';
import type { WorktreeCheckInput } from '../../agents/outputs/check-worktree.js';
import type { TurnOutputs } from '../../agents/outputs/check.js';
import { openNeeds, stillLeftOut, withTurn } from '../../agents/outputs/left-out-record.js';
import { readOutput } from '../../agents/outputs/read.js';
import { madeInClone } from '../../gates/commit/generated.js';
import type { CommitFacts } from '../../gates/gate.js';
import { exists, writeText } from '../../platform/files/files.js';
import { pathsOf } from '../../platform/git/change.js';
import { entryIn } from '../../platform/git/delivery/junk.js';
import {
  DO_WITHOUT,
  GENERATED_FILE,
  describeFaults,
  describeLeftOut,
  generatedIn,
  type LeftOut,
  type Naming,
} from '../../platform/git/delivery/left-out-rules.js';
import { leftOutDirOf } from '../../platform/git/delivery/undelivered.js';
import { prefixOf, toProjectPath, toRepositoryPath } from '../../platform/git/workspace/layout.js';
import { listPaths, oneLine } from '../../platform/text.js';
import { NO_SUITE } from '../../project/config/build.js';
import { isWriter, stageNamed } from '../../project/pipelines/schema.js';
import { settingsFor } from '../../project/plan/plan.js';
import { changeLeftOut, readLeftOut, turnBeganAt } from '../folder/left-out.js';
import { maskFile } from '../folder/secrets.js';
import { stepName } from '../folder/store.js';
import type { StrayRecord } from '../state/records.js';
import type { StepOf } from '../state/steps.js';
import type { StepContext } from './context.js';

const MAX_LOGGED = 5;

const namingOf =
  ({ project }: Pick<StepContext, 'project'>): Naming =>
  (path) =>
    toProjectPath(prefixOf(project), path);
const asGitNames = ({ project }: Pick<StepContext, 'project'>, paths: string[]): string[] =>
  paths.map((path) => toRepositoryPath(prefixOf(project), path));

/** Returns what a writing stage's own check needs to know about the worktree. */
export async function worktreeTerms({ state, workspace, project, runDir }: StepContext): Promise<WorktreeCheckInput> {
  return {
    ...workspace.patterns,
    top: workspace.worktreeTop,
    prefix: prefixOf(project),
    base: state.build ? state.parent : state.base,
    stageStart: state.stageStart ?? state.parent,
    turnStart: state.tree ?? state.parent,
    inPlace: Boolean(state.build?.inPlace),
    earlier: await readLeftOut(runDir),
  };
}

/** A turn that has ended: its snapshot, and when it began. */
interface Turn {
  step: StepOf<'turn'>;
  tree: string;
  since: number;
}

/**
 * Handles what a turn has left outside its snapshot. A writer with something to fix gets a rerun, which is how an agent
 * without hooks learns of it. If no rerun is left, the turn is accepted and the gates judge the work.
 */
export async function checkLeftOut(
  context: StepContext,
  step: StepOf<'turn'>,
  { tree, outputsDir, outputs }: { tree: string; outputsDir: string; outputs: TurnOutputs | undefined },
): Promise<{ outputs: TurnOutputs | undefined; undone: StrayRecord[] }> {
  const { state, plan } = context;
  const stage = stageNamed(plan.pipeline, step.stage);
  const turn = { step, tree, since: turnBeganAt(context.runDir, step.id) };
  const undone = await undoSubmoduleEdits(context, turn);
  if (!isWriter(stage)) return { outputs, undone };

  const hasHeardNotes = await exists(join(remindersDir(join(context.step.dir, 'kit')), NOTES_REMINDER));
  const problems = [
    ...(await saveLeftOut(context, turn, outputsDir)),
    ...(hasHeardNotes ? [] : undone).map(
      ({ paths, reason, patch }) =>
        `Your edit to ${listPaths(paths)} was undone: ${reason} It is saved as ${patch}. ${DO_WITHOUT}`,
    ),
  ];
  const mayRerun = (state.used.reruns[stage.name] ?? 0) < settingsFor(plan.config, stage).maxReruns;
  if (problems.length === 0 || !mayRerun || !outputs || outputs.kind === 'blocked') return { outputs, undone };
  const earlier = outputs.kind === 'invalid' ? outputs : { problems: [] };
  return { outputs: { ...earlier, kind: 'invalid', problems: [...earlier.problems, ...problems] }, undone };
}

/** Keeps each submodule's edits as a patch and undoes them, so that no later stage relies on them. */
async function undoSubmoduleEdits(context: StepContext, { step, tree, since }: Turn): Promise<StrayRecord[]> {
  const { workspace, state } = context;
  if (!entryIn(workspace.worktreeTop, '.gitmodules')) return [];
  const edits = await context.step.once('submodule-edits', async () => {
    const found = await workspace.undelivered.submoduleEdits(tree, since);
    return Promise.all(
      found.map(async ({ path, files, patch: text }, at) => {
        const patch = join(
          state.where.record,
          'patches',
          `${stepName(step.id)}-${step.stage}-submodule-${at + 1}.patch`,
        );
        await writeText(patch, text, { fsync: false });
        await maskFile(context.mask, patch);
        return { path, files, patch };
      }),
    );
  });
  await workspace.undelivered.resetSubmodules(tree, edits);
  const name = namingOf(context);
  const stays = state.build?.inPlace ? ' It is only left out: the files in your checkout stay as they are.' : '';
  return edits.map(({ path, files, patch }) => ({
    stage: step.stage,
    attempt: state.attempt,
    paths: files.map((file) => name(`${path}/${file}`)),
    outcome: 'undone',
    reason: `${name(path)} is a submodule, and no work inside one is delivered.${stays}`,
    tree,
    patch,
  }));
}

/** Saves and records what a writing stage has left out of its snapshot. Returns what it has to put right. */
function saveLeftOut(context: StepContext, { step, tree, since }: Turn, outputsDir: string): Promise<string[]> {
  const { workspace, state, runDir } = context;
  const { undelivered } = workspace;
  const name = namingOf(context);
  return context.step.once('set-aside', async () => {
    // A new ignore rule takes out files that earlier turns wrote.
    const dropped = (await workspace.changes(state.tree ?? state.parent, tree)).filter(
      ({ kind }) => kind === 'deleted',
    );
    const leftOut = await undelivered.list(since, asGitNames(context, pathsOf(dropped)));
    await undelivered.save(leftOut);
    const generated = generatedIn(await readOutput(join(outputsDir, GENERATED_FILE)));
    const isThere = (path: string): boolean => entryIn(workspace.worktreeTop, path) !== undefined;
    const record = await changeLeftOut(runDir, (old) => withTurn(old, step.stage, { leftOut, generated }, isThere));
    for (const one of leftOut.slice(0, MAX_LOGGED)) await context.step.note(oneLine(withWhereSaved(context, one), 600));

    const from = state.stageStart ?? state.parent;
    const needs = await undelivered.needs({ from, tree, base: state.base, leftOut: record.entries });
    return describeFaults(await undelivered.unfit(from, tree), openNeeds(needs, record.generated, name), name);
  });
}

const withWhereSaved = (context: StepContext, leftOut: LeftOut): string =>
  describeLeftOut(leftOut, namingOf(context)) +
  (leftOut.files.length > 0 ? ` It is saved in ${leftOutDirOf(context.runDir)}` : '');

/**
 * Finds, for the `commit` gate, what the candidate holds that no branch may, and the files that it names but lacks. The
 * worktree must hold the candidate. The paths in `spared` were changed by a person, and are not held against the work.
 */
export async function examineDelivery(
  context: StepContext,
  commit: string,
  spared: Set<string>,
): Promise<CommitFacts['delivery']> {
  const { workspace, state, config } = context;
  const { undelivered } = workspace;
  const name = namingOf(context);
  const record = await readLeftOut(context.runDir);
  // The parent may be a person's commit on top of unfinished work, whose needs still count.
  const from = state.build ? state.parent : state.base;
  const leftOut = [...record.entries, ...(await undelivered.list(0))];
  const named = openNeeds(
    await undelivered.needs({ from, tree: commit, base: state.base, leftOut }),
    record.generated,
    name,
  );
  const made = await madeInClone(
    context,
    commit,
    named.map(({ file }) => name(file)),
    config.test_command !== NO_SUITE,
  );
  const needs = named.filter(({ file }) => !made.includes(name(file)));
  const unfit = (await undelivered.unfit(state.parent, commit)).filter(({ path }) => !spared.has(name(path)));

  const delivered = new Set(record.entries.length > 0 ? await workspace.listFiles(commit) : []);
  return {
    faults: describeFaults(unfit, needs, name),
    lacksFile: needs.length > 0,
    leftOut: stillLeftOut(record, (path) => delivered.has(name(path))).map((one) => withWhereSaved(context, one)),
    warnings: [
      ...record.generated.map(
        ({ stage, paths, by }) =>
          `The ${stage} says that ${paths.join(', ')} need not be delivered, being made by: ${by}`,
      ),
      ...(await undelivered.oddities(from, commit)),
    ],
  };
}
