import type { Command } from 'commander';
import { examples, lazy } from './lazy.js';

export function buildCommands(program: Command): void {
  program
    .command('build')
    .description('turn a goal into a branch, one sprint (a part of the goal) at a time, and show its progress')
    .argument('<goal...>', 'what to build, in a sentence or more')
    .option('-y, --yes', 'do not wait for approval of the spec')
    .option('--max-sprints <n>', 'most sprints in the spec (default: 10)')
    .option('--max-rounds <n>', "rounds to agree on a sprint's contract, which says when it is done (default: 5)")
    .option('--max-attempts <n>', 'attempts at one sprint (default: 5)')
    .option('--pass-score <n>', 'the score out of 10 that a sprint needs in every judged aspect (default: 8)')
    .option('--clean-attempts', "discard a failed attempt's code before the next attempt")
    .option('--accept-contracts', "take a contract's last draft when no agreement is reached")
    .option('--on-failure <what>', "when a sprint's attempts run out: ask (default), skip or stop")
    .option('--sprints-dir <path>', "where each sprint's documents go (default: docs/sprints)")
    .option('--no-planner', 'make the goal itself the one sprint')
    .option('--no-sprints', 'do the whole spec in one sprint')
    .option('--no-negotiation', "take each contract's first draft")
    .option('--no-evaluator', 'have no agent score a sprint; the automatic checks decide alone')
    .option('--in-place', 'work in this checkout, on a new branch, with no worktree')
    .option('--base <ref>', 'where the branch starts (default: base_branch, or the default branch)')
    .option('--allow-red', 'go on although tests already fail on the base')
    .option('--detach', 'start, and return at once')
    .option('--no-wait', 'exit with 3 if the build pauses, as at a usage limit; it still resumes by itself')
    .option('--json', "print the build's status as JSON")
    .addHelpText(
      'after',
      '\nExit codes: 0 passed, 1 refused, 2 it needs a person or has failed, 3 paused, 4 cancelled.',
    )
    .addHelpText(
      'after',
      examples(
        'storyrun build "A page that lists my bookmarks, with search"',
        'storyrun build --yes --on-failure skip "Export to CSV"',
      ),
    )
    .action(lazy(() => import('../commands/build.js')));

  program
    .command('approve')
    .description("approve a build's spec, or accept a contract that was not agreed")
    .argument('<id>', "the build's id")
    .option('--changes <text>', 'have it written again, with these changes')
    .option('--json', "print the build's status as JSON")
    .addHelpText(
      'after',
      examples('storyrun approve build-001', 'storyrun approve build-001 --changes "Leave out logins"'),
    )
    .action(lazy(() => import('../commands/approve.js')));
}
