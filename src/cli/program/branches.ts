import { Option, type Command } from 'commander';
import { examples, lazy } from './lazy.js';

export function branchCommands(program: Command): void {
  program
    .command('refresh')
    .description('update completed stories to the latest commit of their base branch, and check them again')
    .argument('[id...]', "the stories' ids")
    .option('--stack', 'then refresh the stories that depend on them, in order')
    .option('--all', 'every completed story that is not merged')
    .option('--pool', 'with --all: the stories that were completed with `run --pool`')
    .option('--base <ref>', 'use this base branch from now on')
    .option('--abort', 'give up a refresh that has stopped; the story is completed as it was')
    .option('--detach', 'start, and return at once')
    .option('--no-wait', 'exit with 3 if the run pauses, as at a usage limit; it still resumes by itself')
    .option('--json', "print the run's status as JSON; a list, for several or with --stack or --all")
    .addHelpText('after', '\nExit codes are those of `run`. An agent is paid only for conflicts or a failing check.')
    .addHelpText('after', examples('storyrun refresh story-001 --stack', 'storyrun refresh --all'))
    .action(lazy(() => import('../commands/refresh.js')));

  program
    .command('pr')
    .description("push a completed run's branch, and open or update its pull request; nothing is merged")
    .argument('<id>', "the story's or the build's id")
    .option(
      '--follow',
      'stay with it: act on reviews, failed checks and conflicts, and prove each round before its push',
    )
    .option('--no-follow', 'do not follow it, or stop following it')
    // The engine passes this flag to start a round.
    .addOption(new Option('--round').hideHelp())
    .option('--json', 'print {id, action, number, url, branch, base, commit, pushed, notes, followed}')
    .addHelpText('after', examples('storyrun pr story-001', 'storyrun pr story-001 --follow'))
    .action(lazy(() => import('../commands/pr.js')));
}
