import { confirm } from '@clack/prompts';
import { approveAndLand, refuseNoTerminal } from '../../planning/approve.js';
import { Halt } from '../../planning/ask.js';
import { loadPlanningContext, type PlanningContext } from '../../planning/context.js';
import { describeDrafts, draftsOf, takeDraft } from '../../planning/describe-drafts.js';
import { createDraft, draftsDir, type Draft } from '../../planning/drafts.js';
import { describeOutcome, outcomeJson } from '../../planning/outcome.js';
import { requestFrom, type RequestOptions } from '../../planning/request.js';
import { hasTerminal } from '../../planning/session.js';
import { UserError } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { print, printError, printJson, say } from '../../platform/terminal/output.js';
import { findProjectFolders, runIds, type ProjectFolders } from '../../run/handle/locate.js';
import run from './run.js';

interface PlanOptions extends RequestOptions {
  pipeline?: string;
  resume?: string | true;
  discard?: string;
  push: boolean;
  json?: boolean;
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

async function carryOut(context: PlanningContext, draft: Draft, options: PlanOptions): Promise<string[]> {
  const landed = await approveAndLand(context, draft, options);
  const { problem, remote } = landed;
  const reason = problem ? { code: 'push_failed', message: `The push to ${remote} failed: ${problem}` } : undefined;
  if (options.json) printJson(outcomeJson({ landed, reason, draft: reason && draft.name }));
  else print(describeOutcome(landed));
  for (const note of landed.notes) say(note, 'yellow');
  if (reason)
    say(
      `${reason.message}\nThe plan is committed and can run. \`storyrun plan --resume ${draft.name}\` pushes again.`,
      'yellow',
    );
  return landed.stories.map(({ id }) => id);
}

async function offerToRun({ place }: PlanningContext, planned: string[], { yes, json }: PlanOptions): Promise<number> {
  const started = await runIds(place);
  const ids = planned.filter((id) => !started.includes(id));
  if (ids.length === 0) return 0;
  const message = ids.length > 1 ? `Run these ${ids.length} stories now, as one batch?` : `Run ${ids[0]} now?`;
  if (!yes && !json && hasTerminal() && (await confirm({ message })) === true) return run(ids, { wait: true });
  say(`\`storyrun run ${ids.join(' ')}\` runs ${ids.length > 1 ? 'them as one batch' : 'it'}.`);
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
  let planned: [PlanningContext, string[]];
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
