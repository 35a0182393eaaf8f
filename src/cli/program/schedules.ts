import { Argument, type Command } from 'commander';
import { examples, lazy } from './lazy.js';

export function scheduleCommands(program: Command): void {
  program
    .command('intake')
    .description('plan and run each open issue that somebody with write access has labelled, and report on the issue')
    .requiredOption('--label <label>', 'the label that hands an issue over')
    .addHelpText('after', '\nIt makes one pass, and waits for no story. `storyrun schedule add intake` repeats it.')
    .addHelpText('after', examples('storyrun intake --label agent'))
    .action(lazy(() => import('../commands/intake.js')));

  const schedule = program
    .command('schedule')
    .description('run the approved stories, inspect, sync or take in issues at set times');

  schedule
    .command('add')
    .description("add a schedule, in this shell's time zone and with its environment")
    .addArgument(new Argument('<what>', '`run` is `run --all`').choices(['run', 'inspect', 'sync', 'intake']))
    .argument('[path...]', 'for inspect: files or folders')
    .option('--at <time>', 'every day at this time, such as 22:00')
    .option('--days <days>', 'only on these days, such as mon-fri or sat,sun')
    .option('--every <length>', 'at this interval, such as 6h')
    .option('--until <time>', 'for run: start no agent after this time of day, or this long')
    .option('--max-cost <usd>', 'for run: start no agent once the stories of one scheduled start have cost this much')
    .option('--label <label>', 'for intake: take the issues with this label; it looks every 5m by default')
    .option('--name <name>', 'a name for the schedule (default: run, inspect, sync or intake)')
    .option('--json', 'print the schedule as `list` does')
    .addHelpText(
      'after',
      examples(
        'storyrun schedule add run --at 22:00 --days mon-fri --until 07:00 --max-cost 40',
        'storyrun schedule add inspect src/ --at 6am --days sun',
        'storyrun schedule add sync --every 6h',
        'storyrun schedule add intake --label agent',
      ),
    )
    .action(lazy(() => import('../commands/schedule-add.js')));

  schedule
    .command('list', { isDefault: true })
    .description("list this project's schedules and its `run --at`s, with how each last went")
    .option('--json', 'print a list of {name, command, when, time_zone, next_at, past}')
    .addHelpText('after', examples('storyrun schedule list'))
    .action(lazy(() => import('../commands/schedule-list.js')));

  schedule
    .command('remove')
    .description('remove a schedule, or withdraw a `run --at`')
    .argument('<name>', 'as `list` shows it')
    .option('--json', 'print {name, removed}')
    .addHelpText('after', examples('storyrun schedule remove run', 'storyrun schedule remove at-1'))
    .action(lazy(() => import('../commands/schedule-remove.js')));
}
