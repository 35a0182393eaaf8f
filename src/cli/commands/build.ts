import { isCancel, select, text } from '@clack/prompts';
import { admitBuild } from '../../build/admit.js';
import { UserError } from '../../platform/errors.js';
import { say } from '../../platform/terminal/output.js';
import { buildSettingsSchema, type BuildSettings } from '../../project/config/build.js';
import { follow, printOutcome } from '../../run/follow/follow.js';
import { checkedMessage } from '../../run/handle/control.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { send } from '../../run/handle/requests.js';
import type { Request } from '../../run/state/events.js';
import type { RunState } from '../../run/state/state.js';
import { statusOf } from '../../run/state/status.js';
import { describeRun } from '../../run/view/describe.js';

interface BuildOptions extends Record<string, unknown> {
  yes?: boolean;
  base?: string;
  inPlace?: boolean;
  allowRed?: boolean;
  detach?: boolean;
  wait: boolean;
  json?: boolean;
}

/** Each build setting has a flag of the same name. Only the flags that were typed override the config. */
function flagsIn(options: BuildOptions): Partial<BuildSettings> {
  const flags = Object.entries(buildSettingsSchema.shape).flatMap(([key, schema]) => {
    const given = options[key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())];
    // A `--no-` flag reads as true when it is left out.
    if (given === undefined || (given === schema.parse(undefined) && given === true)) return [];
    const isNumber = typeof schema.parse(undefined) === 'number' && String(given).trim() !== '';
    const { data, error } = schema.safeParse(isNumber ? Number(given) : given);
    if (error) throw new UserError(`--${key.replaceAll('_', '-')} ${String(given)}: ${error.issues[0]?.message}.`);
    return [[key, data]];
  });
  return Object.fromEntries(flags) as Partial<BuildSettings>;
}

/** Undefined when the person leaves it for later. */
async function askPerson(state: RunState): Promise<Request | undefined> {
  say(`\n${describeRun(state)}\n`);
  const options = [
    { value: 'approve', label: 'Approve it' },
    { value: 'change', label: 'Ask for changes' },
    { value: 'later', label: 'Decide later' },
  ];
  const answer = await select({ message: 'What now?', options });
  if (answer === 'approve') return { type: 'approve' };
  if (answer !== 'change') return undefined;
  const changes = await text({
    message: 'What should change?',
    validate: (typed) => (typed?.trim() ? undefined : 'Say what should change.'),
  });
  return isCancel(changes) ? undefined : { type: 'approve', changes: checkedMessage(changes) };
}

export default async function build(words: string[], options: BuildOptions): Promise<number> {
  const goal = words.join(' ').trim();
  if (!goal) throw new UserError('The goal is empty.', { next: 'Say in a sentence what should be built.' });
  const { yes = false, base, inPlace, allowRed, json } = options;
  const request = { goal: checkedMessage(goal), flags: flagsIn(options), yes, base, inPlace, allowRed };
  const place = await findProjectFolders(process.cwd(), { needsConfig: false });
  const admission = await admitBuild(place, request);
  return withLink(place.home, async (link) => {
    let state = await admission.begin(link);
    if (options.detach) return printOutcome(link, { states: [state], exitCode: 0 }, { json, asList: false });
    for (let since; ;) {
      const followed = await follow(link, [state], { wait: options.wait, since });
      state = followed.states[0] ?? state;
      // The prompt draws on stdout, so it needs a terminal there and no --json.
      const canAsk = process.stdin.isTTY && process.stdout.isTTY && !json && statusOf(state) === 'waiting';
      const answer = canAsk ? await askPerson(state) : undefined;
      if (!answer) return printOutcome(link, followed, { json, asList: false });
      since = Date.now();
      state = await send(link, state, answer);
    }
  });
}
