import { UserError } from '../../platform/errors.js';
import { print, say } from '../../platform/terminal/output.js';
import { locateToRead } from '../../pool/client/find.js';
import { committedReport } from '../../reporting/report/committed.js';
import { indented, readReport } from '../../reporting/report/read.js';
import { printReview } from '../../reporting/review/print.js';
import { readReview, reviewIn } from '../../reporting/review/read.js';
import { mergeStep } from '../../run/branch/next-step.js';
import { NoSuchRun, type LocatedRun } from '../../run/handle/locate.js';
import { statusOf } from '../../run/state/status.js';

interface Options {
  json?: boolean;
}

export default async function report(idOrPath: string, options: Options): Promise<void> {
  try {
    await reportOfRun(await locateToRead(idOrPath), options);
  } catch (error) {
    if (!(error instanceof NoSuchRun)) throw error;
    await reportInGit(error, options);
  }
}

async function reportOfRun({ state, home }: LocatedRun, { json }: Options): Promise<void> {
  const { id, where } = state;
  if (!state.delivered && !state.completed && !state.build) {
    throw new UserError(`${id} is ${statusOf(state)}, and a report is written when a run completes.`, {
      next: `\`storyrun status ${id}\` says where it stands, and \`storyrun diff ${id}\` shows the work so far.`,
    });
  }
  const text = await readReport(state, json ? 'report.json' : 'report.md');
  if (text === undefined) {
    throw new UserError(
      `The report of ${id} is missing or damaged in ${where.record}${state.delivered ? `, and is not on ${state.branch}` : ''}.`,
      { next: `\`storyrun diff ${id}\` still shows its work.` },
    );
  }
  if (!state.completed && !state.build)
    say(
      `${id} ${state.refresh ? 'is being refreshed' : 'was reopened'} and is ${statusOf(state)}. This is the report of its last delivery.`,
      'yellow',
    );
  if (json) return void process.stdout.write(text);
  const review = await readReview(home.dir, state);
  if (review) printReview(review);
  else print(text.trim());
}

/** A story that somebody else ran has no run here, but git may hold its report. */
async function reportInGit(missing: NoSuchRun, { json }: Options): Promise<void> {
  const found = await committedReport(missing.place.project, missing.id);
  if (!found) throw missing;
  const next = found.mergedInto
    ? { text: `It is merged into ${found.mergedInto}.`, command: null }
    : mergeStep({ branch: found.ref, after: [] });
  const review = reviewIn(found.json, missing.id, next);
  if (json) process.stdout.write(indented(found.json));
  else printReview(review);
}
