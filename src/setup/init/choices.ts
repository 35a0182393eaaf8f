// What `init` tries in place of a command that does not work, and which checks it keeps.
import type { Trial } from '../../gates/trials/trial.js';
import { withTestCommand, type Proposal } from '../../project/init/propose.js';
import type { Settings } from '../../project/init/starter.js';

/** Something to tell the person. */
export interface Remark {
  message: string;
  evidence?: string[];
}

const callsScript = ({ test_command = '' }: Settings): boolean =>
  /(^|&& )(npm|pnpm|yarn) (run )?test\b/.test(test_command);

export const hasTimedOut = ({ fault }: Trial): boolean => fault === 'timeout';

/**
 * The settings for each way to run the tests, starting with the one that proves most. If the person gave the command,
 * it is the only way.
 */
export function waysToTest({ settings, guess, plain }: Proposal): Settings[] {
  const ways = [...(guess ? [{ ...settings, ...guess }] : []), settings];
  return plain && plain !== settings.test_command ? [...ways, withTestCommand(settings, plain)] : ways;
}

/**
 * Whether `next` is worth trying after the `last` way gave the result `suite`. No `suite` means that the setup failed.
 */
export function mayDoBetter(next: Settings, last: Settings, suite?: Trial): boolean {
  if (!suite || suite.passed || hasTimedOut(suite)) return false;
  // Another command will not fix failing tests, unless the last one was taken out of its package script. The tests may
  // then need the variables that the package manager gives a script.
  return Boolean(suite.fault) || (callsScript(next) && !callsScript(last));
}

/**
 * Keeps the checks that did not fail, and adds other languages' test commands that passed. `trials` is keyed by
 * command.
 */
export function chooseChecks(
  settings: Settings,
  trials: Map<string, Trial> = new Map(),
  { others }: Proposal,
): { settings: Settings; leftOut: string[]; remarks: Remark[] } {
  const own = settings.check_commands ?? [];
  const failed = [...trials].filter(([, { passed }]) => !passed);
  const leftOut = failed
    .filter(([command, trial]) => !hasTimedOut(trial) || !own.includes(command))
    .map(([command]) => command);
  const added = others.filter(({ check }) => trials.get(check)?.passed);
  const checks = [...own.filter((command) => !leftOut.includes(command)), ...added.map(({ check }) => check)];
  const remarks = [
    ...added.map(({ name, check }) => ({ message: `Added the tests of ${name} as a check: ${check}` })),
    ...others
      .filter(({ check }) => !trials.has(check))
      .map(({ name, check }) => ({ message: `To run the tests of ${name} too, add to check_commands: ${check}` })),
    ...failed.map(([command, trial]) =>
      leftOut.includes(command)
        ? { message: `Left out the check \`${command}\`, which ${trial.outcome}.`, evidence: trial.tail }
        : { message: `Kept the check \`${command}\` untried, since it ${trial.outcome}.` },
    ),
  ];
  return { settings: { ...settings, check_commands: checks.length > 0 ? checks : undefined }, leftOut, remarks };
}
