import { createLogUpdate } from 'log-update';
import { canRedraw, clipToWidth, clockOf, inMargin } from '../../platform/terminal/layout.js';
import { say, stderrColors, type Style } from '../../platform/terminal/output.js';
import { formatDuration, oneLine, printable } from '../../platform/text.js';
import type { Live, LogEntry } from '../folder/record.js';
import { costOf, describeCost } from '../state/cost.js';
import type { RunState } from '../state/state.js';
import { holdOf } from '../state/status.js';
import { describeTime } from '../view/describe.js';
import { describeStep } from '../view/step-names.js';

export interface LiveRun {
  state: RunState;
  live: Live | undefined;
}

/** Progress on stderr: a line for each event and, on a terminal, a live footer under them. */
export interface Display {
  event(id: string, entry: LogEntry): void;
  note(text: string): void;
  show(runs: LiveRun[]): void;
  close(): void;
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** A headline, and what is being done at the moment. */
export function footerOf({ state, live }: LiveRun, now: number): [headline: string, action: string] {
  const hold = holdOf(state);
  const cost = describeCost(costOf(state.turns));
  if (hold?.status === 'queued') return [`${state.id} · queued · ${cost}`, hold.message];
  if (hold) {
    const until = hold.until ? `until ${describeTime(hold.until, now)}` : `until \`storyrun resume ${state.id}\``;
    return [`${state.id} · ${hold.status} ${until} · ${cost}`, hold.message];
  }
  const steps = state.steps.map((step) => describeStep(step, state.attempt)).join('; ') || 'queued';
  const current = state.steps.some(({ id }) => id === live?.step) ? live : undefined;
  const inStep = current?.activeMs ?? Math.max(now - state.updatedAt, 0);
  const elapsed = `${formatDuration(inStep)} (${formatDuration(state.activeMs + inStep)} in all)`;
  return [`${state.id} · ${steps} · ${elapsed} · ${cost}`, current?.action ?? ''];
}

export function createDisplay({ several }: { several: boolean }): Display {
  const isLive = canRedraw(process.stderr);
  // The cursor stays visible, so that nothing has to be restored when the process is killed.
  const footer = isLive ? createLogUpdate(process.stderr, { showCursor: true }) : undefined;
  const forecasts = new Set<string>();
  let frame = 0;
  return {
    event(id, entry) {
      // Stories on one pipeline have the same forecast.
      if (entry.event === 'forecast' && forecasts.size === forecasts.add(entry.message).size) return;
      const at = isLive ? clockOf(entry.time) : entry.time.replace(/\.\d+/, '');
      const text = `${several && !entry.message.startsWith(`${id} `) ? `${id}: ` : ''}${entry.message}`;
      if (!footer) return say(`[${at}] ${text}`);
      footer.clear();
      process.stderr.write(inMargin(process.stderr, `[${at}] `, text, styleOf(entry)));
    },
    note(text) {
      footer?.clear();
      say(text, 'yellow');
    },
    show(runs) {
      if (!footer) return;
      const fit = (text: string): string =>
        clipToWidth(oneLine(printable(text), Infinity), Math.max(process.stderr.columns - 3, 10));
      const spinner = stderrColors.cyan(SPINNER[frame++ % SPINNER.length]);
      const queued = runs.filter(({ state }) => several && state.hold?.status === 'queued');
      const lines = runs.flatMap((run) => {
        if (several && run.state.hold?.status === 'queued') return [];
        const [headline, action] = footerOf(run, Date.now());
        const first = `${holdOf(run.state) ? stderrColors.yellow('‖') : spinner} ${stderrColors.bold(fit(headline))}`;
        return action ? [first, `  ${stderrColors.dim(fit(action))}`] : [first];
      });
      const waiting = queued.map(({ state }) => state.id).join(', ');
      if (waiting) lines.push(`  ${stderrColors.dim(fit(`${queued.length} queued: ${waiting}`))}`);
      footer(lines.slice(0, Math.max(process.stderr.rows - 2, 1)).join('\n'));
    },
    close: () => footer?.clear(),
  };
}

const TONES = { good: 'green', bad: 'red', warn: 'yellow' } as const;

/** The start of a turn is bold, since that is what a reader looks for. */
export const styleOf = ({ event, tone }: LogEntry): Style | undefined =>
  tone ? TONES[tone] : event === 'turn-started' ? 'bold' : undefined;
