import type { Command } from 'commander';
import { examples, lazy } from './lazy.js';

export function backlogCommands(program: Command): void {
  program
    .command('inspect')
    .description('have an agent read the last commit, and file what it finds in the backlog')
    .argument('[path...]', 'files or folders (default: the whole project)')
    .option('--dry-run', 'show the findings and file none; the agent is still paid for')
    .option('--detach', 'start, and return at once')
    .option('--json', "print the run's status, with its slices and findings, as JSON")
    .addHelpText(
      'after',
      '\nExit codes are those of `run`. Files are read in groups, called slices; one that fails gives 2.',
    )
    .addHelpText('after', examples('storyrun inspect src/parser', 'storyrun inspect --dry-run'))
    .action(lazy(() => import('../commands/inspect.js')));

  program
    .command('briefs')
    .description('list the backlog by column, or show one item (a brief is a finding filed for later)')
    .argument('[key]', "a brief's key")
    .option('--add <file>', 'file the finding in this JSON file')
    .option('--all', 'list closed briefs too')
    .option('--close <key>', 'close a brief, so that its defect is filed anew if it is found again')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('storyrun briefs', 'storyrun briefs --close empty-slug-1a2b3c4d'))
    .action(lazy(() => import('../commands/briefs.js')));

  program
    .command('sync')
    .description('deliver backlog items to the tracker now, and list those that are filed, pending and stuck')
    .option('--json', 'print {filed, pending, stuck}')
    .addHelpText('after', '\nExit codes: 0, or 2 when a brief is stuck until a person acts.')
    .addHelpText('after', examples('storyrun sync'))
    .action(lazy(() => import('../commands/sync.js')));
}
