import { UserError, messageOf } from '../../platform/errors.js';
import type { Config } from '../../project/config/schema.js';
import type { GateName, Pipeline } from '../../project/pipelines/schema.js';

/** `broken` would stop a run. `warning` would not. */
export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'broken';
  message: string;
  /** What to do about it. */
  next?: string;
  /** Lines for the config that cure it. */
  paste?: string;
  evidence?: string[];
  log?: string;
}

export function brokenBy(name: string, error: unknown): Check {
  return error instanceof UserError
    ? { name, status: 'broken', message: error.message, next: error.next }
    : { name, status: 'broken', message: messageOf(error) };
}

/** How much a gate will be able to show in this project. */
export interface Outlook {
  gate: GateName;
  status: 'full' | 'partial' | 'none';
  message: string;
  next?: string;
}

const GET_REPORT = 'Have test_command write JUnit XML, and name the file in test_report.';
const GET_SELECTION = 'Set test_selection_command to a command that runs one test file, given as {file}.';

type Finding = Omit<Outlook, 'gate'>;
const full = (message: string): Finding => ({ status: 'full', message });
const partial = (message: string, next: string): Finding => ({ status: 'partial', message, next });

function census({ test_report, census_command }: Config): Finding {
  if (test_report) return full('Every test that passed on the base still runs.');
  if (census_command) return partial('Counts are compared, but single tests are not followed.', GET_REPORT);
  return { status: 'none', message: 'Nothing shows that every test of the base still runs.', next: GET_REPORT };
}

function failsBefore({ test_report, inline_tests }: Config, selects: boolean): Finding {
  if (!test_report && !selects)
    return partial('Only the whole suite is seen to fail without the change.', `${GET_REPORT} ${GET_SELECTION}`);
  if (!test_report) return partial('A test that fails is not told from one that does not load.', GET_REPORT);
  if (inline_tests.length > 0)
    return partial('Inline tests cannot be run without the change.', 'Tests in files of their own get this proof.');
  const message = "Each criterion's tests fail without the change and pass with it.";
  return { ...full(message), next: selects ? undefined : `This takes whole suites. ${GET_SELECTION}` };
}

/** `selects` says that the selection command was seen to work. */
export function outlookOf(config: Config, pipeline: Pipeline, selects: boolean): Outlook[] {
  const findings: Partial<Record<GateName, Finding>> = {
    suite: full('The suite passes on the delivered commit, in a clean clone.'),
    checks:
      config.check_commands.length > 0
        ? full('Each of check_commands passes there too.')
        : { status: 'none', message: 'No linter or type check is run.', next: 'List them in check_commands.' },
    census: census(config),
    expectations: config.test_report
      ? full("The base's tests are run on the new code, and each one that no longer holds is named.")
      : partial("The base's tests are run on the new code, but failures are not told apart.", GET_REPORT),
    'fails-before': failsBefore(config, selects),
  };
  return (Object.entries(findings) as [GateName, Finding][])
    .filter(([gate]) => pipeline.gates[gate])
    .map(([gate, finding]) => ({ gate, ...finding }));
}
