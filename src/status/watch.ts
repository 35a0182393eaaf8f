import { setTimeout as sleep } from 'node:timers/promises';
import { createLogUpdate } from 'log-update';
import { canRedraw, clipToWidth } from '../platform/terminal/layout.js';
import { say, stdoutColors } from '../platform/terminal/output.js';
import { printable } from '../platform/text.js';
import type { Link } from '../run/handle/link.js';
import type { Page } from './pages.js';
import { see, type Sight, type Subject } from './see.js';

const TICK_MS = 1000;
/** A failed start of the engine is remembered by the link, and so tried again only this often. */
const RELINK_MS = 10_000;

export interface Views {
  page(sight: Sight): Page;
  /** With --json. */
  value?(sight: Sight): unknown;
}

/** One screen, drawn in place. What does not fit is cut from the end, where the least urgent is. */
function onTerminal({ page }: Views): (sight: Sight) => void {
  const draw = createLogUpdate(process.stdout, { showCursor: true });
  return (sight) => {
    const [width, height] = [process.stdout.columns, process.stdout.rows];
    const whole: Page = [...page(sight), ...sight.problems.map((problem): Page[number] => [problem, 'yellow'])];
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

/** The whole again whenever something has changed, other than the time. */
function inPipe({ page, value }: Views): (sight: Sight) => void {
  let shown: string | undefined;
  return (sight) => {
    const facts = JSON.stringify([
      sight.problems,
      sight.far,
      sight.upcoming,
      sight.runs.map(({ json }) => ({ ...json, seconds_left: null })),
    ]);
    if (facts === shown) return;
    shown = facts;
    for (const problem of sight.problems) say(problem, 'yellow');
    const lines = (): string => [`[${new Date().toISOString()}]`, ...page(sight).map(([text]) => text), ''].join('\n');
    process.stdout.write(`${value ? JSON.stringify(value(sight)) : printable(lines())}\n`);
  };
}

/** Ends only at Ctrl-C. */
export async function watch(subject: Subject, link: Link, views: Views): Promise<void> {
  const isLive = canRedraw(process.stdout) && !views.value;
  const show = (isLive ? onTerminal : inPipe)(views);
  process.once('SIGINT', () => process.exit(0));
  for (let linked = Date.now(); ;) {
    const began = process.cpuUsage();
    show(await see(subject, link));
    const { user, system } = process.cpuUsage(began);
    // With very many runs it looks less often, and takes no more than a fifth of a core.
    await sleep(Math.min(Math.max(TICK_MS, (4 * (user + system)) / 1000), RELINK_MS));
    if (Date.now() - linked < RELINK_MS) continue;
    await link.close();
    linked = Date.now();
  }
}
