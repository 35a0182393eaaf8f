import { join, posix } from 'node:path';
import { tearDown } from '../gates/trees/worktree.js';
import { exists, writeText } from '../platform/files/files.js';
import { pathMatcher } from '../platform/files/patterns.js';
import { Git } from '../platform/git/command.js';
import { keepOldTip } from '../platform/git/repository/old-tips.js';
import { oneLine } from '../platform/text.js';
import { choreMessage } from '../project/commits/message.js';
import { NPM_IGNORE } from '../project/npm-ignore.js';
import { placeOnBranch } from '../project/stories/copies.js';
import { historyFiles } from '../reporting/report/committed.js';
import { reportOf } from '../reporting/report/index.js';
import type { Outcome } from '../run/state/events.js';
import { subjectsOnBranch } from '../run/steps/commit-message.js';
import type { StepContext } from '../run/steps/context.js';
import { summariesOf } from '../run/steps/summaries.js';
import { ensureWorktree } from '../run/steps/worktree.js';
import { storyAdditions } from '../story/additions.js';

/** Puts the tested commit, and the report after it, on the story's branch. */
export async function deliver(context: StepContext): Promise<Outcome> {
  const { state, workspace, step } = context;
  const tested = state.candidate?.commit;
  if (!tested) throw new Error('Delivery is due, but the change has not been committed.');
  const outgrown = await stopForAdditions(context);
  if (outgrown) return outgrown;
  await ensureWorktree(context);

  const report = await step.once('report', () => writeUp(context, tested));
  const files = { 'report.md': report.markdown, 'report.json': report.json };
  const commit = await step.once('commit', () => commitHistory(context, tested, historyFiles(report)));

  if (state.refresh?.move) await keepOldTip(Git.at(state.where.top, context.env), state.id, state.refresh.move.tip);
  const result = await workspace.publish(commit, state.branch, state.published);
  if (result !== 'published') return { type: 'not-delivered', because: result, branch: state.branch };
  for (const [name, text] of Object.entries(files)) await writeText(join(state.where.record, name), text);
  const tree = await workspace.treeOf(commit);
  await tearDown(context);
  await workspace.restore(tree);
  await workspace.resetHead(commit);
  return { type: 'delivered', commit, tree };
}

/** A story that has gained criteria since the run froze it has not been proven, so it must not be delivered. */
async function stopForAdditions({ state, plan }: StepContext): Promise<Outcome | undefined> {
  const additions = state.refresh ? [] : await storyAdditions(state, plan);
  if (additions.length === 0) return undefined;
  const message = `The story has gained what this run never judged. ${oneLine(additions.join('; '), 1000)}`;
  return { type: 'broke', code: 'story_changed', message };
}

async function writeUp({ state, plan, workspace }: StepContext, tested: string): Promise<ReturnType<typeof reportOf>> {
  // A reopened story's branch holds its earlier report, which is no part of the change.
  const isHistory = pathMatcher([
    plan.config.history_dir,
    plan.config.stories_dir,
    NPM_IGNORE.path,
    ...(plan.specFiles ?? []),
  ]);
  const changes = (await workspace.changes(state.base, tested)).filter(({ path }) => !isHistory(path));
  const summaries = await summariesOf(state);
  return reportOf({ state, plan, changes, summaries, finishedAt: Date.now() });
}

async function commitHistory(context: StepContext, tested: string, report: Record<string, string>): Promise<string> {
  const { state, plan, config, workspace } = context;
  if (config.history === 'local') return tested;
  const files = Object.fromEntries(
    Object.entries(report).map(([name, text]) => [posix.join(config.history_dir, state.id, name), text]),
  );
  const storyFile = placeOnBranch(plan);
  // The story's file is added only if it is missing, since a refresh may carry a person's edit of it.
  if (storyFile && !(await workspace.readFile(state.refresh ? tested : state.base, storyFile)))
    files[storyFile] = plan.storyText;
  if (await lacksNpmIgnore(context, tested)) files[NPM_IGNORE.path] = NPM_IGNORE.text;
  const tree = await workspace.withFiles(tested, files);
  return workspace.commitTree(tree, tested, await reportMessage(context));
}

/** A copy in the checkout that is not committed yet would stop the person's merge, so none is added then. */
async function lacksNpmIgnore({ state, workspace }: StepContext, tested: string): Promise<boolean> {
  if (!(await workspace.readFile(tested, 'package.json')) || (await workspace.readFile(tested, NPM_IGNORE.path)))
    return false;
  return !(await exists(join(state.where.root, NPM_IGNORE.path)));
}

async function reportMessage(context: StepContext): Promise<string> {
  const { state, plan } = context;
  const name = plan.config.commit_message.includes('{id}') ? "the run's report" : `the report of ${state.id}`;
  const body = 'It says what was done, what to check, and how each criterion was proven. No code changes.';
  const earlier = await subjectsOnBranch(context);
  let message = choreMessage(plan, `Add ${name}`, body);
  for (let round = 2; earlier.includes(message.split('\n')[0] ?? ''); round++)
    message = choreMessage(plan, `Update ${name} after round ${round}`, body);
  return message;
}
