import { Option, type Command } from 'commander';
import { examples, lazy } from './lazy.js';

export function projectCommands(program: Command): void {
  program
    .command('prove')
    .description("check that a branch's tests prove its change; needs no agent, story or config")
    .argument('[range]', 'BASE..HEAD, or BASE alone (default: the current branch against its base)')
    .option('--strict', 'also fail if no test fails without the change, or an old expectation changed')
    .option('--json', 'print {ok, base, head, gates, tests, lost, expectations, mutants, attention}')
    .addOption(new Option('--markdown', 'print Markdown').conflicts('json'))
    .addOption(
      new Option('--github', 'in GitHub Actions, also write annotations and the job summary').conflicts('json'),
    )
    .addHelpText('after', '\nIt leaves your checkout as it is. It exits with 2 if a gate is red, and 1 for an error.')
    .addHelpText(
      'after',
      examples('storyrun prove', 'storyrun prove main..their-branch --strict', 'storyrun prove HEAD~1'),
    )
    .action(lazy(() => import('../commands/prove.js')));

  program
    .command('init')
    .description('find how this project is built and tested, try it, and set up .harness/; overwrites nothing')
    .option('-y, --yes', 'take what was found without asking')
    .option(
      '--explore',
      'have an agent draft standards and an architecture document from the code (one paid agent call)',
    )
    .option('--test-command <command>', 'the command that runs all tests, in place of the one found')
    .option('--no-trial', 'write the commands without trying them in a clean clone')
    .option('--json', 'print {root, starter, settings, written}')
    .addHelpText('after', examples('storyrun init', "storyrun init --yes --test-command './run-tests.sh'"))
    .action(lazy(() => import('../commands/init.js')));

  program
    .command('doctor')
    .description('check this machine, try the config in a clean clone, and say what a run will be able to verify')
    .option('--json', 'print {ok, checks, proofs}')
    .addHelpText('after', '\nIt spends nothing and starts no engine. It exits with 1 when something would stop a run.')
    .action(lazy(() => import('../commands/doctor.js')));

  program
    .command('assist')
    .description('open the agent to ask about this project and its runs; it may write stories, and nothing else')
    .argument('[question...]', 'your first message')
    .addHelpText('after', examples('storyrun assist "Why did story-004 stop?"'))
    .action(lazy(() => import('../commands/assist.js')));

  program
    .command('validate')
    .description('check stories, the config and the pipelines, and run nothing')
    .argument('[story...]', 'ids or paths (default: every story)')
    .option('--json', 'print a list of {file, ok, errors, warnings, story}')
    .addHelpText('after', examples('storyrun validate', 'storyrun validate story-001 --json'))
    .action(lazy(() => import('../commands/validate.js')));
}
