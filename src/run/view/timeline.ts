import type { RunState } from '../state/state.js';
import type { LogLine } from './log-line.js';

export interface Span {
  key: string;
  kind: 'turn' | 'step' | 'hold';
  label: string;
  start: number;
  /** Null while it lasts. */
  end: number | null;
  tone?: LogLine['tone'];
  /** How it ended; for a hold, why it began. */
  note?: string;
  /** Null for a turn whose cost is unknown. */
  costUsd?: number | null;
}

/** An attempt at a story, or a part of a build. */
export interface Chapter {
  title: string;
  /** Why the work was sent back. */
  reason?: string;
  spans: Span[];
}

type Logged = LogLine & { key: string; time: string };

/** The engine's other steps take moments. */
const ENGINE_STEPS: Record<string, string> = {
  'prepare-started': 'setup',
  'baseline-started': 'baseline',
  'gates-started': 'gates',
  'check-started': 'checks',
  'deliver-started': 'delivery',
};
const STEP_ENDS = ['turn-ended', 'baselined', 'gated', 'checked', 'completed'];
const HOLDS = ['queued', 'paused', 'waiting', 'escalated', 'cancelled'];

const movesOn = ({ event }: Logged): boolean => event.endsWith('-started') || HOLDS.includes(event);

/** Returns undefined for a turn that was due but never ran, as when its account had no capacity. */
function stepSpan(entry: Logged, later: Logged[], state: RunState): Span | undefined {
  const isTurn = entry.event === 'turn-started';
  // A step that is put off starts again under the same number, and its ending belongs to that later start.
  const isPutOff = later.some(({ step, event }) => step === entry.step && event === entry.event);
  const endings = isPutOff ? [] : later.filter(({ step, event }) => step === entry.step && STEP_ENDS.includes(event));
  // A build's count of passed checks names no step.
  endings.push(...later.filter(({ event, time }) => event === 'checks' && time === endings[0]?.time));
  const worst = endings.find(({ tone }) => tone === 'bad') ?? endings.find(({ tone }) => tone === 'warn') ?? endings[0];
  const isRunning = !isPutOff && state.steps.some(({ id }) => id === entry.step);
  if (isTurn && !worst && !isRunning) return undefined;
  // Some steps end without a line of their own. Steps that run side by side are logged with one time.
  const last = worst ?? later.find((other) => movesOn(other) && other.time !== entry.time) ?? entry;
  const isPlain = !isTurn && worst?.tone === 'good';
  return {
    key: entry.key,
    kind: isTurn ? 'turn' : 'step',
    label: ENGINE_STEPS[entry.event] ?? entry.stage ?? 'turn',
    start: Date.parse(entry.time),
    end: isRunning && !worst ? null : Date.parse(last.time),
    tone: worst?.tone,
    note: isPlain ? undefined : worst?.message.replace(`The ${entry.stage} `, '').replace(/ \([^()]*\)$/, ''),
    costUsd: state.turns.find(({ step }) => step === entry.step)?.costUsd,
  };
}

function holdSpan({ key, event, time, tone, message }: Logged, later: Logged[]): Span {
  const next = later.find(movesOn);
  const start = Date.parse(time);
  const end = next ? Date.parse(next.time) : event === 'cancelled' ? start : null;
  return { key, kind: 'hold', label: event, start, end, tone, note: message.replace(/^.*?: /, '') };
}

/** What a run has spent its time on, from its events. */
export function timelineOf(state: RunState, entries: Logged[]): Chapter[] {
  const chapters: Chapter[] = [];
  let next: Omit<Chapter, 'spans'> | undefined = {
    title: { story: 'Attempt 1', build: 'Planning', task: 'Tasks' }[state.kind],
  };
  let sprint = '';
  let attempt = 1;
  entries.forEach((entry, at) => {
    const { event, message, tone } = entry;
    if (event === 'sprint-started') [sprint, attempt, next] = [message.replace(/:.*/, ''), 1, { title: message }];
    else if (event === 'attempt-ended' && tone !== 'good')
      next = { title: `${sprint}, attempt ${++attempt}`, reason: message };
    else if (event === 'retry') next = { title: `Attempt ${++attempt}`, reason: message };
    else if (event === 'refresh') next = { title: 'Refresh' };
    else if (event === 'reopen') next = { title: 'Reopened', reason: message.replace(/^.*?: /, '') };

    const isStep = event === 'turn-started' || event in ENGINE_STEPS;
    if (!isStep && !HOLDS.includes(event)) return;
    const later = entries.slice(at + 1);
    const span = isStep ? stepSpan(entry, later, state) : holdSpan(entry, later);
    if (!span) return;
    // An attempt that is only due, because the run stopped before it, is no chapter yet.
    if (next && (isStep || chapters.length === 0)) {
      chapters.push({ ...next, spans: [] });
      next = undefined;
    }
    chapters.at(-1)?.spans.push(span);
  });
  return chapters;
}

/** No wait takes more of the width than this share of what the work takes. */
const LONGEST_WAIT = 0.2;

/** Maps a time to its place from 0 to 1. Waits are shortened, or a night's pause would leave no room for the work. */
export function scaleOf(spans: Span[], now: number): (time: number) => number {
  const ranges = spans.map(({ kind, start, end }) => ({ kind, start, end: Math.max(start, end ?? now) }));
  const marks = [...new Set(ranges.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const stretches = marks.slice(1).map((end, at) => {
    const start = marks[at] ?? end;
    const isWork = ranges.some((range) => range.kind !== 'hold' && range.start <= start && range.end >= end);
    return { start, ms: end - start, isWork };
  });
  const workMs = stretches.reduce((sum, { ms, isWork }) => sum + (isWork ? ms : 0), 0) || Infinity;
  const widthUpTo = (time: number): number =>
    stretches.reduce((sum, { start, ms, isWork }) => {
      const width = isWork ? ms : Math.min(ms, workMs * LONGEST_WAIT);
      return sum + width * Math.min(1, Math.max(0, (time - start) / ms));
    }, 0);
  const whole = widthUpTo(Infinity) || 1;
  return (time) => widthUpTo(time) / whole;
}
