import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../platform/errors.js';
import { clockOf, inMargin } from '../../platform/terminal/layout.js';
import { print, say, type Style } from '../../platform/terminal/output.js';
import { escapeControls, oneLine } from '../../platform/text.js';
import { locateToRead } from '../../pool/client/find.js';
import { planOf, readEntries } from '../../run/folder/record.js';
import { styleOf } from '../../run/follow/display.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { checkHealth } from '../../run/handle/health.js';
import { readRun, type LocatedRun } from '../../run/handle/locate.js';
import type { RunState } from '../../run/state/state.js';
import { statusOf } from '../../run/state/status.js';
import { indent } from '../../run/view/describe.js';
import { Journal, type Activity, type JournalItem } from '../../run/view/journal.js';

interface Options {
  follow?: boolean;
  stage?: string;
  events?: boolean;
  json?: boolean;
  raw?: boolean;
}

const POLL_MS = 300;
const CHECK_MS = 10_000;
const UNDER_THE_MESSAGE = ' '.repeat(24);

function describeActivity(activity: Activity): [string, Style | undefined] {
  const [text, style] = describeEvent(activity);
  return [text && activity.together ? `[${activity.stage}] ${text}` : text, style];
}

function describeEvent(activity: Activity): [string, Style | undefined] {
  switch (activity.kind) {
    case 'said':
      return [activity.text.trim(), undefined];
    case 'action':
      return [`${activity.tool}: ${oneLine(activity.detail, 300)}`, 'cyan'];
    case 'result':
      return [indent(oneLine(`${activity.failed ? 'Failed: ' : ''}${activity.text}`)), activity.failed ? 'red' : 'dim'];
    case 'notice':
      return [oneLine(activity.text, 600), 'yellow'];
  }
}

/** Prints local times, and the date whenever it changes. */
function terminalPrinter(): (item: JournalItem) => void {
  let day: string | undefined;
  return (item) => {
    if (!('time' in item)) {
      const [text, style] = describeActivity(item);
      if (text) process.stdout.write(inMargin(process.stdout, ' '.repeat(12), text, style));
      return;
    }
    const date = new Date(item.time).toDateString();
    if (date !== day) print((day = date), 'dim');
    process.stdout.write(inMargin(process.stdout, `${clockOf(item.time)}  `, item.message, styleOf(item)));
  };
}

function printPlain(item: JournalItem): void {
  if ('time' in item) return print(`${item.time.replace(/\.\d+/, '')}  ${item.message}`);
  const [text] = describeActivity(item);
  if (text) print(indent(text, UNDER_THE_MESSAGE));
}

/** Only the agents' own output goes to stdout, so that it can be parsed. */
function printRaw(item: JournalItem): void {
  if ('text' in item) print(escapeControls(item.text));
  else if ('time' in item && item.event === 'turn-started') say(item.message, 'dim');
}

const asJson = (item: JournalItem): string => escapeControls(JSON.stringify(item));

async function checkStage(state: RunState, stage: string): Promise<void> {
  const planned = (await planOf(state))?.pipeline.stages.map(({ name }) => name);
  const logged = (await readEntries(state.where.record)).flatMap((entry) => entry.stage ?? []);
  const stages = [...new Set([...(planned ?? []), ...logged])];
  if (!stages.includes(stage))
    throw new UserError(`${state.id} has no stage named "${stage}".`, {
      next: `Its stages are: ${stages.join(', ')}.`,
    });
}

const isAtRest = ({ state, recordOnly }: LocatedRun): boolean =>
  recordOnly || ['completed', 'escalated', 'cancelled'].includes(statusOf(state));

async function* itemsOf(first: LocatedRun, { follow, stage, events, raw }: Options): AsyncGenerator<JournalItem> {
  const journal = new Journal((name) => !events && (!stage || name === stage), raw);
  let checked = 0;
  let told: string | undefined;
  for (let run = first, lastRound = !follow || isAtRest(run); ;) {
    for await (const item of journal.read(run.state)) if (!stage || item.stage === stage) yield item;
    if (Date.now() - checked > CHECK_MS) {
      const { trouble } = await withLink(run.home, (link) => checkHealth(run, link));
      if (trouble && trouble.message !== told) say(trouble.message, 'yellow');
      [checked, told] = [Date.now(), trouble?.message];
    }
    if (lastRound) return;
    run = (await readRun(run, run.state.id)) ?? run;
    lastRound = isAtRest(run);
    await sleep(POLL_MS);
  }
}

export default async function logs(id: string, options: Options): Promise<void> {
  const run = await locateToRead(id);
  if (options.stage) await checkStage(run.state, options.stage);
  const asList = options.json && !options.follow;
  const printForPerson = process.stdout.isTTY ? terminalPrinter() : printPlain;
  let count = 0;
  for await (const item of itemsOf(run, options)) {
    if (asList) process.stdout.write(`${count === 0 ? '[' : ','}\n  ${asJson(item)}`);
    else if (options.json) process.stdout.write(`${asJson(item)}\n`);
    else if (options.raw) printRaw(item);
    else printForPerson(item);
    count++;
    // A slow reader, such as a pager, must not make a long log pile up in memory.
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }
  if (asList) print(count === 0 ? '[]' : '\n]');
  const { pool, id: name } = run.state;
  if (pool) {
    say(
      `These are its events up to the last finished step. What its agents printed stays on the worker, ${pool.host}.`,
    );
    if (options.follow) say(`\`storyrun wait ${name}\` follows a run in the pool.`);
  } else if (count === 0)
    say(`Nothing is logged${options.stage ? ` for the ${options.stage}` : ''} in ${run.state.where.record}.`);
}
