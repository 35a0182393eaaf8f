import { Git } from '../platform/git/command.js';
import { identityOf, readSettings } from '../platform/git/settings.js';
import type { Story } from '../project/stories/schema.js';
import { waiversOf } from '../project/stories/summary.js';
import { runIds } from '../run/handle/locate.js';
import { shellEnv } from '../run/handle/shell.js';
import { EXIT_NEEDS_PERSON, Halt } from './ask.js';
import type { PlanningContext } from './context.js';
import type { Draft } from './drafts.js';
import { interview, writtenStory } from './interview.js';
import { land, type Landed } from './landing.js';
import { settlePipeline } from './pipeline.js';
import { hasTerminal } from './session.js';
import { asApproved } from './split.js';
import { askDrafter } from './turns.js';

interface ApprovalOptions {
  pipeline?: string;
  yes?: boolean;
  push: boolean;
}

export function refuseNoTerminal({ yes }: ApprovalOptions): void {
  if (yes || hasTerminal()) return;
  const message =
    'The interview and the approval need a terminal. With --yes, the story is drafted and approved without them.';
  throw new Halt(EXIT_NEEDS_PERSON, 'no_terminal', message);
}

async function approvedStories(context: PlanningContext, draft: Draft, options: ApprovalOptions): Promise<Story[]> {
  refuseNoTerminal(options);
  const pipeline = await settlePipeline(context, draft, options);
  const stories = options.yes
    ? ((await writtenStory(context, draft, pipeline)).stories ?? (await askDrafter(context, draft, pipeline)))
    : await interview(context, draft, pipeline);
  // An earlier interview left this story, and nobody has been shown its waivers.
  if (options.yes && stories.flatMap(waiversOf).length > 0) {
    const message = 'The story holds a waiver, which only a person can approve. Go on without --yes.';
    throw new Halt(EXIT_NEEDS_PERSON, 'not_approved', message);
  }
  const identity = identityOf(await readSettings(Git.at(context.place.project.top)), shellEnv());
  const by = `${identity.GIT_AUTHOR_NAME} <${identity.GIT_AUTHOR_EMAIL}>`;
  const approval = { by, at: new Date().toISOString(), how: options.yes ? 'flag' : 'prompt' } as const;
  const approved = asApproved(stories, draft.progress.request, pipeline.name, approval);
  await draft.save({ approved });
  return approved;
}

/** Takes a draft to committed stories. The draft is kept only if the push has failed. */
export async function approveAndLand(
  context: PlanningContext,
  draft: Draft,
  options: ApprovalOptions,
): Promise<Landed> {
  const { place, config } = context;
  const stories = [draft.progress.approved ?? (await approvedStories(context, draft, options))].flat();
  const runs = await runIds(place);
  const landed = await land({ project: place.project, config, draft, stories, runs, push: options.push });
  if (!landed.problem) await draft.discard();
  return landed;
}
