import { setTimeout as sleep } from 'node:timers/promises';
import { createLogUpdate } from 'log-update';
import { canRedraw, clipToWidth } from '../platform/terminal/layout.js';
import { say, stdoutColors } from '../platform/terminal/output.js';
import { printable } from '../platform/text.js';
import type { Link } from '../run/handle/engine-connection.js';
import { listRuns, type Listing, type Selection } from './list.js';
import type { Page } from './pages.js';

const TICK_MS = 1000;
/** The link remembers a failed start of the engine, so a new one is made this often to try again. */
const RELINK_MS = 10_000;

export interface Views {
  page(listing: Listing): Page;
  /** This is set with --json. */
  value?(listing: Listing): unknown;
}

/** One screen, drawn in place. What does not fit is cut from the end, where the least urgent is. */
function onTerminal({ page }: Views): (listing: Listing) => void {
  const draw = createLogUpdate(process.stdout, { showCursor: true });
  return (listing) => {
    const [width, height] = [process.stdout.columns, process.stdout.rows];
    const whole: Page = [...page(listing), ...listing.problems.map((problem): Page[number] => [problem, 'yellow'])];
    const lines = whole.flatMap(([text, style]) =>
      printable(text)
        .split('\n')
        .map((line) => (style ? stdoutColors[style](clipToWidth(line, width)) : clipToWidth(line, width))),
    );
    const room = Math.max(height - 3, 1);
    const cut = lines.length > room ? `${lines.length - room} more lines do not fit. ` : '';
    const footer = `${cut}${new Date().toTimeString().slice(0, 8)}. Ctrl-C stops watching; the runs go on.`;
    draw([...lines.slice(0, room), '', stdoutColors.dim(clipToWidth(footer, width))].join('\n'));
  };
}

/** Prints everything again whenever something other than the time has changed. */
function inPipe({ page, value }: Views): (listing: Listing) => void {
  let shown: string | undefined;
  return (listing) => {
    const facts = JSON.stringify([
      listing.problems,
      listing.remote,
      listing.upcoming,
      listing.runs.map(({ json }) => ({ ...json, seconds_left: null })),
    ]);
    if (facts === shown) return;
    shown = facts;
    for (const problem of listing.problems) say(problem, 'yellow');
    const lines = (): string =>
      [`[${new Date().toISOString()}]`, ...page(listing).map(([text]) => text), ''].join('\n');
    process.stdout.write(`${value ? JSON.stringify(value(listing)) : printable(lines())}\n`);
  };
}

/** This ends only at Ctrl-C. */
export async function watch(subject: Selection, link: Link, views: Views): Promise<void> {
  const isLive = canRedraw(process.stdout) && !views.value;
  const show = (isLive ? onTerminal : inPipe)(views);
  process.once('SIGINT', () => process.exit(0));
  for (let linked = Date.now(); ;) {
    const began = process.cpuUsage();
    show(await listRuns(subject, link));
    const { user, system } = process.cpuUsage(began);
    // With very many runs it looks less often, and takes no more than a fifth of a core.
    await sleep(Math.min(Math.max(TICK_MS, (4 * (user + system)) / 1000), RELINK_MS));
    if (Date.now() - linked < RELINK_MS) continue;
    await link.close();
    linked = Date.now();
  }
}
