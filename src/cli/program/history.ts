import type { Command } from 'commander';
import { examples, lazy } from './lazy.js';

export function historyCommands(program: Command): void {
  program
    .command('stats')
    .description('show the share of stories that completed, retries by category, and time and cost by stage')
    .option('--days <n>', 'only runs that ended or moved in the last n days')
    .option('--json', 'print {runs, stories, pass_rate, retries, stages, points, ...}')
    .addHelpText('after', examples('storyrun stats', 'storyrun stats --days 30 --json'))
    .action(lazy(() => import('../commands/stats.js')));

  program
    .command('analyze')
    .description('count the failures of past runs, and have an agent name the patterns and propose changes')
    .argument('[id...]', "runs to read (default: the latest), or an earlier analysis's id")
    .option('--last <n>', 'read the last n stories and builds (default: 50)')
    .option('--file', 'add the proposals to the backlog, as briefs (backlog items)')
    .option('--again', 'call the agent even if these failures have been analysed')
    .option('-n, --dry-run', 'count the failures, and call no agent')
    .option('--json', 'print {id, status, reason, cost_usd, runs, failures, patterns}')
    .addHelpText('after', '\nExit codes are those of `run`.')
    .addHelpText(
      'after',
      examples('storyrun analyze', 'storyrun analyze story-004 story-007', 'storyrun analyze --file'),
    )
    .action(lazy(() => import('../commands/analyze.js')));

  program
    .command('prune')
    .description('delete reports older than history_retention_days, in a commit on the default branch')
    .option('-n, --dry-run', 'say what would go, and change nothing')
    .option('--json', 'print {branch, commit, dry_run, pruned, unreadable}')
    .addHelpText('after', examples('storyrun prune --dry-run', 'storyrun prune'))
    .action(lazy(() => import('../commands/prune.js')));
}
