import { Halt } from '../planning/ask.js';
import { issueNumberIn, readIssue, requestOfIssue } from '../planning/request.js';
import { outcomeJson } from '../planning/outcome.js';
import { UserError } from '../platform/errors.js';
import { printJson, say } from '../platform/terminal/output.js';
import { loadConfig } from '../project/config/load.js';
import { trackerSettings } from '../project/config/tracker.js';
import { findProjectFolders, readRun } from '../run/handle/locate.js';
import { draftOfIssue, planIssue } from './plan-issue.js';

/** The first half of `run --issue`. Returns the ids of the stories to run, or the exit code if planning has stopped. */
export async function storiesForRun(
  issue: string,
  { pipeline, wait, json, pool }: { pipeline?: string; wait: boolean; json?: boolean; pool?: boolean },
): Promise<string[] | number> {
  const number = issueNumberIn(issue);
  if (pool)
    throw new UserError('The pool runs stories that are pushed, and --issue has none yet.', {
      next: `\`storyrun plan --issue ${number} --yes\` plans and pushes one.`,
    });
  const place = await findProjectFolders();
  const { config } = await loadConfig(place.project);
  const request = async () => requestOfIssue(await readIssue(trackerSettings(config, place.project.root), number));
  try {
    const ids = await planIssue(place, config, { number, request, pipeline, wait });
    // `run` refuses a completed story, which must not keep the rest of a split from going on.
    const open: string[] = [];
    for (const id of ids) if (!(await readRun(place, id))?.state.completed) open.push(id);
    return open.length > 0 ? open : ids.slice(-1);
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
    const { message, code, exitCode } = error;
    say(`${message}\n\`storyrun run --issue ${number}\` then goes on.`, 'yellow');
    if (json) printJson(outcomeJson({ draft: (await draftOfIssue(place, number))?.name, reason: { code, message } }));
    return exitCode;
  }
}
