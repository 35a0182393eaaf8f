import { Option, type Command } from 'commander';
import { examples, lazy } from './lazy.js';

const ID = ['<id>', "a run's id, or the path of its story"] as const;

export function viewCommands(program: Command): void {
  program
    .command('status')
    .description('show where a run stands and what to do next, or list the runs, those that need you first')
    .argument('[id]', ID[1])
    .option('-a, --all', 'list the runs of every project; it works in any folder')
    .option('-w, --watch', 'keep it live until Ctrl-C; with --json, one line for each change')
    .option('--json', 'print {id, status, stage, attempt, branch, commit, reason, ...}, or a list of them')
    .addHelpText(
      'after',
      examples('storyrun status', 'storyrun status --all --watch', 'storyrun status story-001 --json'),
    )
    .action(lazy(() => import('../commands/status.js')));

  program
    .command('logs')
    .description("show a run's events and what its agents did")
    .argument(...ID)
    .option('-f, --follow', 'go on until the run completes, needs a person or is cancelled')
    .option('--stage <name>', "only what this stage's agent did")
    .option('--events', "only the run's events, without the agents' activity")
    .addOption(new Option('--raw', "only the agents' own output, line by line").conflicts(['events', 'json']))
    .option('--json', 'print a list; with --follow, one object a line')
    .addHelpText('after', examples('storyrun logs story-001 -f', 'storyrun logs story-001 --stage verifier'))
    .action(lazy(() => import('../commands/logs.js')));

  program
    .command('diff')
    .description("show a run's work so far, as a patch on its base")
    .argument(...ID)
    .argument('[path...]', 'only these files or folders')
    .option('--name-status', 'list the changed files')
    .option('--stat', 'count the changed lines of each file')
    .addHelpText('after', examples('storyrun diff story-001', 'storyrun diff story-001 src/ --name-status'))
    .action(lazy(() => import('../commands/diff.js')));

  program
    .command('report')
    .description("print a completed run's report: what was done, what to review, and which checks passed")
    .argument(...ID)
    .option('--json', 'print report.json')
    .addHelpText('after', examples('storyrun report story-001', 'storyrun report story-001 --json'))
    .action(lazy(() => import('../commands/report.js')));

  program
    .command('ui')
    .description(
      'serve a live dashboard to review and act on the runs of this machine and the pool, and print its link',
    )
    .option('--no-open', 'open no browser')
    .option('--read-only', 'take no action and no comment from the page')
    .option('--port <n>', 'the port on 127.0.0.1 (default: any that is free)')
    .addHelpText('after', examples('storyrun ui', 'storyrun ui --no-open --port 7420'))
    .action(lazy(() => import('../commands/ui.js')));

  program
    .command('archive')
    .description("copy a run's logs, prompts and report to .harness/runs-archive/, where git sees it")
    .argument(...ID)
    .option('--json', 'print {id, path, files}')
    .addHelpText('after', examples('storyrun archive story-001'))
    .action(lazy(() => import('../commands/archive.js')));

  program
    .command('clean')
    .description('remove the worktrees and clones of completed and cancelled runs, but never unsaved work')
    .argument('[id...]', "runs to clean (default: all of this project's)")
    .option('-n, --dry-run', 'say what would go, and remove nothing')
    .option('--json', 'print {removed, kept}, each a list')
    .addHelpText('after', examples('storyrun clean --dry-run', 'storyrun clean story-001'))
    .action(lazy(() => import('../commands/clean.js')));

  program
    .command('demo')
    .description('take a small project in a temporary folder through a whole run')
    .addOption(
      new Option('--agent <agent>', '`scripted` calls no model; `claude` is the real one, and is paid for')
        .choices(['scripted', 'claude'])
        .default('scripted'),
    )
    .option('--build', 'build a small web app from a goal, checked in Chromium')
    .option('--json', "print the run's status, with the paths of the project and the report")
    .addHelpText('after', examples('storyrun demo', 'storyrun demo --build', 'storyrun demo --agent claude'))
    .action(lazy(() => import('../commands/demo.js')));
}
