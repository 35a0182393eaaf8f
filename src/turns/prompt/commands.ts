import { bullets, code, fenced, section } from '../../platform/markdown/compose.js';
import { NO_SUITE } from '../../project/config/build.js';
import type { Config } from '../../project/config/schema.js';
import { hasOutput, type Stage } from '../../project/pipelines/schema.js';

type Commands = Pick<
  Config,
  'test_command' | 'test_report' | 'test_selection_command' | 'check_commands' | 'setup_command' | 'build_state'
>;

const TYPE_CHECK =
  /\b(tsc|tsgo|tsd|tstyche|flow|svelte-check|mypy|(based)?pyright|pyre(fly)?|ty|types?|type-?check\w*)\b/i;

const NO_REPORT =
  'The suite writes no report, so the engine cannot tell the tests of one file apart. Give each criterion a file of its own.';

const shown = (command: string): string => (command.includes('\n') ? `\n${fenced(command, 'sh')}` : code(command));

/** `prefix` is the project's folder within its repository; empty at the top. */
function whereToRun({ setup_command, build_state }: Commands, prefix: string): string {
  const setup =
    setup_command || build_state.length > 0
      ? 'Your working folder is already set up.'
      : 'The project names no setup, so use the tools that are there.';
  return prefix
    ? `${setup} Run commands in your working folder, which is ${code(`${prefix}/`)} in the repository. Paths in this prompt and in your outputs start from that folder, while those in diffs start from the repository's top.`
    : `${setup} Run commands in your working folder.`;
}

const oneFile = ({ test_selection_command: selection }: Commands): string | undefined =>
  selection && `One test file, with the part in braces filled in: ${shown(selection)}`;

function aboutTypes({ check_commands }: Commands): string | undefined {
  const check = check_commands.find((command) => TYPE_CHECK.test(command));
  return (
    check &&
    `A criterion about types alone fails no test at run time. Assert on the type in a test file, with \`// @ts-expect-error\`, \`expectTypeOf\` or \`assert_type\`, and cite that file. This proves nothing about behaviour, and counts only if a check rejects it without the change, such as: ${shown(check)}`
  );
}

export function commandsSection(config: Commands, stage: Stage, prefix: string): string {
  const { test_command: suite, check_commands: checks } = config;
  return section(
    '## Commands',
    whereToRun(config, prefix),
    bullets([
      oneFile(config),
      suite === NO_SUITE
        ? 'The project has no test command yet.'
        : stage.may_run_suite
          ? `The whole suite, which is best kept for the end: ${shown(suite)}`
          : `The whole suite is the engine's to run, so run single test files. Its command is: ${shown(suite)}`,
      checks.length === 0 && 'The project names no other check.',
      ...checks.map((check) => `A check that must pass: ${shown(check)}`),
    ]),
    hasOutput(stage, 'tests') && !config.test_report && NO_REPORT,
    hasOutput(stage, 'tests') && aboutTypes(config),
    'The variable `CI` is set for you, as it is when the engine runs these commands. So a tool may not write a new snapshot or update a lock file until you pass its flag for that.',
  );
}

/** A reviewer is not given the suite or the checks, which the engine runs, and which may rebuild or reformat files. */
export const reviewersCommandsSection = (config: Commands, prefix: string): string =>
  section(
    '## Commands',
    `${whereToRun(config, prefix)} Leave the whole suite and the checks to the engine.`,
    oneFile(config),
  );
