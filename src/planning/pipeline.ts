import { confirm, select } from '@clack/prompts';
import { say } from '../platform/terminal/output.js';
import { oneLine, printable } from '../platform/text.js';
import type { Pipeline } from '../project/pipelines/schema.js';
import { answerTo } from './ask.js';
import type { PlanningContext } from './context.js';
import { hasTester, refuseUnkeptPromise } from './choice.js';
import type { Draft } from './drafts.js';
import { askChooser } from './turns.js';

async function confirmed({ pipelines }: PlanningContext, proposed: string): Promise<string> {
  if (await answerTo(confirm({ message: `Plan for the ${proposed} pipeline?` }))) return proposed;
  const options = pipelines.map(({ name, description }) => ({ value: name, hint: oneLine(printable(description)) }));
  return answerTo(select({ message: 'Which one, then?', options }));
}

/** Decides which pipeline the story is planned for. No agent is asked if the person named one that has a tester. */
export async function settlePipeline(
  context: PlanningContext,
  draft: Draft,
  { pipeline: named, yes }: { pipeline?: string; yes?: boolean },
): Promise<Pipeline> {
  let name = named ?? draft.progress.pipeline;
  if (name === undefined || !hasTester(context.pipelineNamed(name))) {
    const choice = draft.progress.choice ?? (await askChooser(context, draft));
    await draft.save({ choice });
    if (name === undefined) {
      say(`\nThe ${choice.pipeline} pipeline is proposed. ${oneLine(choice.reason, 600)}`);
      name = yes ? choice.pipeline : await confirmed(context, choice.pipeline);
    }
    refuseUnkeptPromise(
      choice.promise,
      context.pipelineNamed(name),
      context.pipelines,
      `storyrun plan --resume ${draft.name}`,
    );
  }
  await draft.save({ pipeline: name });
  return context.pipelineNamed(name);
}
