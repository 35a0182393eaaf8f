import { prefixOf, toProjectPath } from '../../platform/git/workspace/layout.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { listPaths, plural } from '../../platform/text.js';
import { loadConfig } from '../../project/config/load.js';
import { findProject } from '../../project/find.js';
import { findExpired, prune as deleteExpired } from '../../reporting/history/prune.js';

export default async function prune({ dryRun = false, json }: { dryRun?: boolean; json?: boolean }): Promise<void> {
  const project = await findProject(process.cwd());
  const { config } = await loadConfig(project);
  const expired = await findExpired(project, config);
  const { branch, unreadable } = expired;
  const made = expired.reports.length > 0 && !dryRun ? await deleteExpired(project, config, expired) : undefined;
  const pruned = expired.reports.map(({ id, folder, finishedAt }) => ({
    id,
    path: toProjectPath(prefixOf(project), folder),
    finished_at: new Date(finishedAt).toISOString(),
  }));
  if (unreadable.length > 0)
    say(`Kept, since the report is damaged or from a newer storyrun: ${listPaths(unreadable)}`, 'yellow');
  if (made?.isUnsigned) say('The commit is not signed: the signer failed, or wanted a passphrase.', 'yellow');
  if (json) return printJson({ branch, commit: made?.commit ?? null, dry_run: dryRun, pruned, unreadable });

  const days = config.history_retention_days;
  if (days === undefined)
    return print('Nothing to prune: history is kept for ever until .harness/config.yaml sets history_retention_days.');
  const age = `older than ${plural(days, 'day')}`;
  if (pruned.length === 0) return print(`Nothing to prune: ${branch} holds no report ${age}.`);
  const what = `${plural(pruned.length, 'report')} ${age}`;
  print(
    made
      ? `Commit ${made.commit.slice(0, 8)} on ${branch} deletes ${what}:`
      : `A commit on ${branch} would delete ${what}:`,
  );
  print(pruned.map(({ path, finished_at }) => `  ${path}/ (${finished_at.slice(0, 10)})`).join('\n'));
  if (!made) return;
  const checkout = made.inCheckout
    ? `${branch} is checked out here, so they have gone from your checkout too. Nothing else there changed.`
    : 'Your checkout has not changed.';
  print(`${checkout} Nothing was pushed.`);
}
