import type { Command } from 'commander';
import { lazy } from './lazy.js';

export function agentCommands(program: Command): void {
  program
    .command('check')
    .description(
      'for an agent at work in a run: check its outputs and its work as they will be checked when it finishes',
    )
    .option('--json', 'print {ok, blocked, problems}')
    .action(lazy(() => import('../commands/check.js')));

  program
    .command('browse')
    .description('for an agent that is judging a build: run a script on a browser page that is open at the app')
    .argument('<script>', 'a module whose default export takes a Playwright page')
    .action(lazy(() => import('../commands/browse.js')));
}
