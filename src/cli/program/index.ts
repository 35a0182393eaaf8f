import { Command } from 'commander';
import { thisBuild } from '../../platform/package.js';
import { agentCommands } from './agent.js';
import { backlogCommands } from './backlog.js';
import { branchCommands } from './branches.js';
import { buildCommands } from './builds.js';
import { engineCommands } from './engine.js';
import { historyCommands } from './history.js';
import { planningCommands } from './planning.js';
import { projectCommands } from './project.js';
import { runCommands } from './runs.js';
import { scheduleCommands } from './schedules.js';
import { shellCommands } from './shell.js';
import { viewCommands } from './views.js';

export function declareProgram(): Command {
  const program = new Command('storyrun')
    .description(
      'Has coding agents implement, test, document and judge a planned change, and hands back a branch that has passed every check.',
    )
    .version(thisBuild().version)
    .showHelpAfterError('(add --help for usage)');

  for (const declare of [
    projectCommands,
    planningCommands,
    runCommands,
    scheduleCommands,
    buildCommands,
    branchCommands,
    viewCommands,
    backlogCommands,
    historyCommands,
    engineCommands,
    agentCommands,
    shellCommands,
  ])
    declare(program);

  return program;
}
