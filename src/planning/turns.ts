// The two planning turns that need no terminal. Each is a task run, so it pauses at a usage limit, outlives this
// command and is paid for only once.
import { UserError } from '../platform/errors.js';
import type { Pipeline, Stage } from '../project/pipelines/schema.js';
import type { DraftRules } from '../project/plan/plan.js';
import { STORY_FILE, checkDraft } from '../project/stories/check-draft.js';
import type { Story } from '../project/stories/schema.js';
import { follow } from '../run/follow/follow.js';
import { withLink } from '../run/handle/engine-connection.js';
import { readRun } from '../run/handle/locate.js';
import { admit } from '../run/start/start.js';
import { startTasks, taskOutput } from '../run/start/task.js';
import type { RunState } from '../run/state/state.js';
import { Halt } from './ask.js';
import { taskOf, draftRulesOf, type PlanningContext } from './context.js';
import { CHOICE_FILE, choiceIn, choiceShape, type Choice } from './choice.js';
import type { Draft } from './drafts.js';
import { choiceTask, titleOf } from './prompt.js';

interface Turn {
  stage: Stage;
  doing: string;
  text: string;
  file: string;
  terms?: DraftRules;
}

async function outputOf(
  { place, wait }: PlanningContext,
  draft: Draft,
  { stage, doing, text, file, terms }: Turn,
): Promise<string> {
  const { taskRuns, request, base } = draft.progress;
  const earlier = taskRuns[stage.name];
  const run = earlier ? await readRun(place, earlier) : undefined;
  const title = `${doing}: ${titleOf(request)}`;

  const finish = (): Promise<RunState> =>
    withLink(place.home, async (link) => {
      const tasks = [{ stage: stage.name, title, text }];
      const started = run
        ? await (await admit(place, run.state.id)).begin(link)
        : await startTasks(place, link, { prefix: 'plan', title, stages: [stage], tasks, terms, base });
      await draft.save({ taskRuns: { ...taskRuns, [stage.name]: started.id } });
      const {
        states: [state = started],
        exitCode,
      } = await follow(link, [started], { wait });
      if (state.completed) return state;
      const { id, hold } = state;
      const advice = hold?.status === 'escalated' ? `\n\`storyrun steer ${id} TEXT\` answers the ${stage.name}.` : '';
      throw new Halt(
        exitCode,
        hold?.code ?? 'interrupted',
        hold ? `${id} has stopped: ${hold.message}${advice}` : 'Stopped.',
      );
    });
  const state = run?.state.completed ? run.state : await finish();
  const output = await taskOutput(state, 0, file);
  if (output !== undefined) return output.trim();
  await forget(draft, stage);
  throw new UserError(`The ${file} of ${state.id} is gone.`, { next: 'Going on gives that turn again.' });
}

const forget = (draft: Draft, { name }: Stage): Promise<void> =>
  draft.save({ taskRuns: { ...draft.progress.taskRuns, [name]: undefined } });

export async function askChooser(context: PlanningContext, draft: Draft): Promise<Choice> {
  const { roles, pipelines, config } = context;
  const schema = choiceShape(pipelines.map(({ name }) => name));
  const stage = { ...roles.chooser, outputs: [{ file: CHOICE_FILE, schema, optional: false }] };
  const text = choiceTask(draft.progress.request, pipelines, config.pipeline);
  return choiceIn(await outputOf(context, draft, { stage, doing: 'Choosing a pipeline', text, file: CHOICE_FILE }));
}

export async function askDrafter(context: PlanningContext, draft: Draft, pipeline: Pipeline): Promise<Story[]> {
  const stage = context.roles.drafter;
  const terms = draftRulesOf(context, draft, pipeline, false);
  const text = taskOf(context, draft.progress.request, pipeline);
  const written = await outputOf(context, draft, { stage, doing: 'Drafting a story', text, file: STORY_FILE, terms });
  // The turn already checked that the story's files exist, and its worktree is gone by now.
  const { stories, problems } = checkDraft(written, terms, () => true);
  if (stories) return stories;
  await forget(draft, stage);
  throw new UserError(
    `The config, the checklist or the pipeline has changed since the story was drafted:\n${problems.join('\n')}`,
    {
      next: 'Going on drafts it again.',
    },
  );
}
