import { confirm, isCancel, select, text } from '@clack/prompts';
import { UserError } from '../../platform/errors.js';
import type { Team } from '../../project/init/config-text.js';
import { withTestCommand } from '../../project/init/propose.js';
import { cannotFail } from '../../project/init/script.js';
import type { Settings } from '../../project/init/starter.js';
import { proposeTeam, type InstalledAgent } from './agents.js';

export const CANNOT_FAIL = 'That test command cannot fail, so it would prove nothing.';

async function answerTo<T>(question: Promise<T | symbol>): Promise<T> {
  const answer = await question;
  if (isCancel(answer)) throw new UserError('Stopped. Nothing was written.');
  return answer;
}

async function ask(
  message: string,
  initialValue = '',
  validate?: (value: string) => string | undefined,
): Promise<string> {
  // An empty answer comes back as undefined.
  return ((await answerTo<string | undefined>(text({ message, initialValue, validate }))) ?? '').trim();
}

/** Lets the person take the settings as they are, or correct the commands. */
export async function interview(found: Settings): Promise<Settings> {
  if (found.test_command && (await answerTo(confirm({ message: 'Use these settings?' })))) return found;
  const command = await ask('Which command runs all tests?', found.test_command, (value = '') =>
    value.trim() === '' ? 'A test command is required.' : cannotFail(value) ? CANNOT_FAIL : undefined,
  );
  const settings = withTestCommand(found, command);
  const optional = async (
    message: string,
    key: 'test_report' | 'test_selection_command' | 'setup_command',
  ): Promise<Settings> => ({
    [key]: (await ask(`${message} (empty for none)`, settings[key])) || undefined,
  });
  return {
    ...settings,
    ...(await optional('Where does it write a JUnit report?', 'test_report')),
    ...(await optional('Which command runs one test file, given as {file}?', 'test_selection_command')),
    ...(await optional('Which command installs the dependencies in a fresh clone?', 'setup_command')),
  };
}

/** With several agents installed, asks which one works, and offers another as the verifier. */
export async function chooseTeam(installed: InstalledAgent[]): Promise<Team> {
  if (installed.length < 2) return proposeTeam(installed);
  const choose = (
    message: string,
    agents: InstalledAgent[],
    label = ({ name }: InstalledAgent): string => name,
  ): Promise<InstalledAgent> =>
    answerTo(select({ message, options: agents.map((value) => ({ value, label: label(value) })) }));
  const worker = await choose('Which agent does the work?', installed);
  const others = installed.filter((one) => one !== worker);
  const judge = await choose(
    "Which one judges it? Another vendor's agent is a second opinion.",
    [...others, worker],
    (one) => (one === worker ? `${one.name} too` : one.name),
  );
  return { agent: worker.agent, verifier: judge === worker ? undefined : judge.agent };
}
