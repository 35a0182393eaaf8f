import { confirm } from '@clack/prompts';
import { EXIT_NEEDS_PERSON, Halt } from '../../planning/ask.js';
import { loadPlanningContext, type PlanningContext } from '../../planning/context.js';
import { describeDrafts, draftsOf, takeDraft } from '../../planning/describe-drafts.js';
import { createDraft, draftsDir, type Draft } from '../../planning/drafts.js';
import { interview, writtenStory } from '../../planning/interview.js';
import { land } from '../../planning/landing.js';
import { describeOutcome, outcomeJson } from '../../planning/outcome.js';
import { settlePipeline } from '../../planning/pipeline.js';
import { requestFrom, type RequestOptions } from '../../planning/request.js';
import { hasTerminal } from '../../planning/session.js';
import { askDrafter } from '../../planning/turns.js';
import { UserError } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { identityOf, readSettings } from '../../platform/git/settings.js';
import { print, printError, printJson, say } from '../../platform/terminal/output.js';
import type { Story } from '../../project/stories/schema.js';
import { waiversOf } from '../../project/stories/summary.js';
import { findProjectFolders, runIds, type ProjectFolders } from '../../run/handle/locate.js';
import { shellEnv } from '../../run/handle/shell.js';
import run from './run.js';

interface PlanOptions extends RequestOptions {
  pipeline?: string;
  resume?: string | true;
  discard?: string;
  push: boolean;
  json?: boolean;
}

function refuseNoTerminal({ yes }: PlanOptions): void {
  if (yes || hasTerminal()) return;
  const message =
    'The interview and the approval need a terminal. With --yes, the story is drafted and approved without them.';
  throw new Halt(EXIT_NEEDS_PERSON, 'no_terminal', message);
}

async function begin(context: PlanningContext, words: string[], options: PlanOptions): Promise<Draft> {
  const { place, base } = context;
  const request = await requestFrom(context, words, options);
  const waiting = (await draftsOf(place)).filter((draft) => !draft.isOpenElsewhere);
  if (waiting.length > 0)
    say(`These are unfinished, and wait for --resume or --discard:\n${describeDrafts(waiting)}`, 'yellow');
  say(`Planning from ${base.ref} at ${base.commit.slice(0, 8)}.`);
  return createDraft(draftsDir(place.home.dir, place.key), { request, base: base.commit });
}

async function approvedStory(context: PlanningContext, draft: Draft, options: PlanOptions): Promise<Story> {
  refuseNoTerminal(options);
  const pipeline = await settlePipeline(context, draft, options);
  const story = options.yes
    ? ((await writtenStory(context, draft, pipeline)).story ?? (await askDrafter(context, draft, pipeline)))
    : await interview(context, draft, pipeline);
  // An earlier interview left this story, and nobody has been shown its waivers.
  if (options.yes && waiversOf(story).length > 0) {
    const message = 'The story holds a waiver, which only a person can approve. Go on without --yes.';
    throw new Halt(EXIT_NEEDS_PERSON, 'not_approved', message);
  }
  const { source, briefKey, closes } = draft.progress.request;
  const identity = identityOf(await readSettings(Git.at(context.place.project.top)), shellEnv());
  const by = `${identity.GIT_AUTHOR_NAME} <${identity.GIT_AUTHOR_EMAIL}>`;
  const approval = { by, at: new Date().toISOString(), how: options.yes ? 'flag' : 'prompt', source, closes } as const;
  const approved = { ...story, pipeline: pipeline.name, brief_key: briefKey, approval };
  await draft.save({ approved });
  return approved;
}

async function carryOut(context: PlanningContext, draft: Draft, options: PlanOptions): Promise<string> {
  const { place, config } = context;
  const story = draft.progress.approved ?? (await approvedStory(context, draft, options));
  const landed = await land({
    project: place.project,
    config,
    draft,
    story,
    runs: await runIds(place),
    push: options.push,
  });
  const { problem, remote } = landed;
  if (!problem) await draft.discard();

  const reason = problem ? { code: 'push_failed', message: `The push to ${remote} failed: ${problem}` } : undefined;
  if (options.json) printJson(outcomeJson({ story, landed, reason, draft: reason && draft.name }));
  else print(describeOutcome(story, landed));
  for (const note of landed.notes) say(note, 'yellow');
  if (reason)
    say(
      `${reason.message}\nThe story is committed and can run. \`storyrun plan --resume ${draft.name}\` pushes again.`,
      'yellow',
    );
  return landed.id;
}

async function offerToRun({ place }: PlanningContext, id: string, { yes, json }: PlanOptions): Promise<number> {
  if ((await runIds(place)).includes(id)) return 0;
  if (!yes && !json && hasTerminal() && (await confirm({ message: `Run ${id} now?` })) === true)
    return run([id], { wait: true });
  say(`\`storyrun run ${id}\` runs it.`);
  return 0;
}

async function discard(place: ProjectFolders, name: string, json?: boolean): Promise<number> {
  await (await takeDraft(place, name)).discard();
  const message = `${name} is discarded.`;
  if (json) printJson(outcomeJson({ reason: { code: 'discarded', message } }));
  else print(message);
  return 0;
}

async function stopped(error: unknown, draft: Draft | undefined, json?: boolean): Promise<number> {
  const kept = draft && (await exists(draft.dir)) ? draft.name : undefined;
  if (error instanceof Halt) say(error.message, 'yellow');
  else printError(error);
  if (kept) say(`The plan is kept as ${kept}: \`storyrun plan --resume ${kept}\` goes on with it.`);
  const { code = 'refused', exitCode = 1 } = error instanceof Halt ? error : {};
  if (json) printJson(outcomeJson({ draft: kept, reason: { code, message: (error as Error).message } }));
  return exitCode;
}

export default async function plan(words: string[], options: PlanOptions): Promise<number> {
  const { brief, from, issue, resume } = options;
  if ([words[0], brief, from, issue, resume, options.discard].filter((given) => given !== undefined).length > 1)
    throw new UserError('Give only one of a request, --brief, --from, --issue, --resume and --discard.');
  const place = await findProjectFolders();
  if (options.discard !== undefined) return discard(place, options.discard, options.json);

  let draft: Draft | undefined;
  let planned: [PlanningContext, string];
  try {
    // A draft that only waits for its push needs no terminal.
    if (resume === undefined) refuseNoTerminal(options);
    const context = await loadPlanningContext(place);
    if (options.pipeline !== undefined) context.pipelineNamed(options.pipeline);
    draft = resume === undefined ? await begin(context, words, options) : await takeDraft(place, resume);
    planned = [context, await carryOut(context, draft, options)];
  } catch (error) {
    return stopped(error, draft, options.json);
  }
  return offerToRun(...planned, options);
}
