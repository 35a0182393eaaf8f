import { bullets, code, fenced, section } from '../../platform/markdown/compose.js';
import { NO_SUITE } from '../../project/config/build.js';
import type { Config } from '../../project/config/schema.js';

type Commands = Pick<
  Config,
  'test_command' | 'test_selection_command' | 'check_commands' | 'setup_command' | 'build_state'
>;

const shown = (command: string): string => (command.includes('\n') ? `\n${fenced(command, 'sh')}` : code(command));

/** `prefix` is the project's folder within its repository; empty at the top. */
export function commandsSection(config: Commands, mayRunSuite: boolean, prefix: string): string {
  const { test_command: suite, test_selection_command: selection, check_commands: checks } = config;
  return section(
    '## Commands',
    `${config.setup_command || config.build_state.length > 0 ? 'Your working folder is already set up.' : 'The project names no setup, so nothing has been installed.'} Run commands in ${prefix ? `your working folder, which is ${code(`${prefix}/`)} in the repository. Paths in this prompt and in your outputs start from that folder, while those in diffs start from the repository's top` : 'your working folder'}.`,
    bullets([
      selection && `One test file, with the part in braces filled in: ${shown(selection)}`,
      suite === NO_SUITE
        ? 'The project has no test command yet.'
        : mayRunSuite
          ? `The whole suite, which is best kept for the end: ${shown(suite)}`
          : `The whole suite is the engine's to run, so run single test files. Its command is: ${shown(suite)}`,
      checks.length === 0 && 'The project names no other check.',
      ...checks.map((check) => `A check that must pass: ${shown(check)}`),
    ]),
    'The variable `CI` is set for you, as it is when the engine runs these commands. So a tool may not write a new snapshot or update a lock file until you pass its flag for that.',
  );
}
