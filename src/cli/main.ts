import { Command } from 'commander';
import { thisBuild } from '../host/package.js';
import { agentCommands } from './program/agent.js';
import { backlogCommands } from './program/backlog.js';
import { branchCommands } from './program/branches.js';
import { buildCommands } from './program/builds.js';
import { engineCommands } from './program/engine.js';
import { historyCommands } from './program/history.js';
import { lookCommands } from './program/look.js';
import { planningCommands } from './program/planning.js';
import { projectCommands } from './program/project.js';
import { runCommands } from './program/runs.js';

const program = new Command('storyrun')
  .description(
    'Has coding agents implement, test, document and judge a planned change, and hands back a proven branch.',
  )
  .version(thisBuild().version)
  .showHelpAfterError('(add --help for usage)');

for (const declare of [
  projectCommands,
  planningCommands,
  runCommands,
  buildCommands,
  branchCommands,
  lookCommands,
  backlogCommands,
  historyCommands,
  engineCommands,
  agentCommands,
])
  declare(program);

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  if (process.platform === 'win32')
    program.error('storyrun runs on Linux and macOS. On Windows, install it inside WSL.');
  await program.parseAsync();
} catch (error) {
  (await import('./output.js')).printError(error);
  process.exitCode = 1;
}
