import type { Command } from 'commander';
import { examples, lazy } from './lazy.js';

const EXIT_CODES = `
Exit codes: 0 planned, 1 refused, 2 it needs a person, 4 discarded or cancelled.
A story that is run at once ends as \`run\` does.`;

export function planningCommands(program: Command): void {
  program
    .command('plan')
    .description(
      'turn a request into a story (a planned change with acceptance criteria), or several if it is large, in an interview with an agent',
    )
    .argument('[request...]', 'what should change')
    .option('--brief <key>', 'plan this backlog item; `storyrun briefs` lists the keys')
    .option('--issue <number>', 'plan an issue on GitHub or Gitea')
    .option('--from <path>', "take the request from a file or a spec's folder; - is stdin")
    .option('--pipeline <name>', 'plan for this pipeline (the stages that the story goes through)')
    .option('-y, --yes', 'draft and approve with no interview, and list the assumptions')
    .option('--resume [draft]', 'go on with a plan that was interrupted, or whose push failed')
    .option('--discard <draft>', 'throw an unfinished plan away')
    .option('--no-push', 'commit the story, and leave the remote alone')
    .option(
      '--json',
      'print {id, title, pipeline, file, branch, commit, pushed, assumptions, left_out, stories, draft, reason}',
    )
    .addHelpText('after', EXIT_CODES)
    .addHelpText(
      'after',
      examples(
        'storyrun plan "Slugs should drop accents"',
        'storyrun plan --issue 12 --yes --json',
        'storyrun plan --resume',
      ),
    )
    .action(lazy(() => import('../commands/plan.js')));
}
