// The watcher's rules for noticing a stuck turn. They use only what every driver reports: events, active time and cost.
import type { AgentEvent, TurnEnding } from '../agents/turn-report.js';
import { formatCost, oneLine, roughly } from '../platform/text.js';
import type { WatcherSettings } from '../project/config/watcher.js';
import type { Figure } from '../run/state/usual.js';

export interface Flag {
  rule: 'repeats' | 'denials' | 'time' | 'cost';
  /** Completes a sentence that begins "The turn". */
  message: string;
}

/**
 * Fixing a test means seeing it fail between edits, so this many times more failures are allowed when other work lies
 * between them.
 */
const PATIENCE_WITH_WORK = 3;
/** Refusals are counted over the most recent actions: this many actions for each refusal allowed. */
const ACTIONS_PER_DENIAL = 3;
const MAX_REMEMBERED = 200;

const GUARD_REFUSAL = /^Refused: /;
const OWN_REFUSAL = /^(Permission to use \S+ has been denied|\w+ requested permissions to )/;

/** Removes timings, addresses and temporary names, which differ between two failures that are otherwise the same. */
const gistOf = (text: string): string =>
  text.replace(/\d+\.\d+|\d+ ?m?s\b|\d+:\d\d:\d\d|\b(0x)?[\da-f]{5,}\b|\/tmp\/\S+/gi, '#');

/** The dollars at which a turn is flagged. */
export const costLimit = (settings: WatcherSettings, usual: Figure | undefined): number | undefined =>
  usual?.costUsd && settings.action !== 'off'
    ? Math.max(usual.costUsd * settings.times_usual, settings.min_cost_usd)
    : undefined;

/** Watches one turn, in bounded memory. Each rule flags it once at most. */
export class Watch {
  private readonly flagged = new Set<Flag['rule']>();
  /** Actions that have no result yet, oldest first. */
  private open: string[] = [];
  private readonly failures = new Map<string, { gist: string; times: number; inRow: number; successes: number }>();
  private successes = 0;
  private actions = 0;
  /** The count of actions at the time of each refusal. */
  private denials: number[] = [];

  constructor(
    private readonly settings: WatcherSettings,
    private readonly usual: Figure | undefined,
  ) {}

  event(event: AgentEvent): Flag | undefined {
    switch (event.kind) {
      case 'action':
        this.actions++;
        this.open = [...this.open, `${event.tool} ${event.detail}`.trim()].slice(-MAX_REMEMBERED);
        return undefined;
      case 'result': {
        const action = this.open.shift();
        if (event.failed && OWN_REFUSAL.test(event.text)) return this.denied(event.text);
        return action === undefined ? undefined : this.ended(action, event);
      }
      case 'notice':
        return GUARD_REFUSAL.test(event.text) ? this.denied(event.text.replace(GUARD_REFUSAL, '')) : undefined;
      default:
        return undefined;
    }
  }

  time(activeMs: number): Flag | undefined {
    const { usual, settings } = this;
    if (!usual || activeMs < Math.max(usual.ms * settings.times_usual, settings.min_seconds * 1000)) return undefined;
    return this.flag('time', `has taken ${roughly(activeMs)}, where ${roughly(usual.ms)} is usual.`);
  }

  cost(usd: number): Flag | undefined {
    if (usd < (costLimit(this.settings, this.usual) ?? Infinity)) return undefined;
    return this.flag('cost', `has cost ${formatCost(usd)}, where ${formatCost(this.usual?.costUsd ?? null)} is usual.`);
  }

  private ended(action: string, { failed, text }: { failed: boolean; text: string }): Flag | undefined {
    const last = this.failures.get(action);
    this.failures.delete(action);
    if (!failed) return void this.successes++;

    const gist = gistOf(text);
    const same = last?.gist === gist ? last : undefined;
    const times = (same?.times ?? 0) + 1;
    const inRow = same?.successes === this.successes ? same.inRow + 1 : 1;
    this.failures.set(action, { gist, times, inRow, successes: this.successes });
    if (this.failures.size > MAX_REMEMBERED) this.failures.delete(this.failures.keys().next().value as string);
    const { repeats } = this.settings;
    if (inRow < repeats && times < repeats * PATIENCE_WITH_WORK) return undefined;
    return this.flag(
      'repeats',
      `has failed ${times} times in the same way at "${oneLine(action, 120)}": ${oneLine(text, 200)}`,
    );
  }

  private denied(reason: string): Flag | undefined {
    const { denials } = this.settings;
    this.denials = [...this.denials, this.actions]
      .filter((at) => this.actions - at < denials * ACTIONS_PER_DENIAL)
      .slice(-denials);
    if (this.denials.length < denials) return undefined;
    return this.flag('denials', `has been refused ${denials} times, last with: ${oneLine(reason, 200)}`);
  }

  private flag(rule: Flag['rule'], message: string): Flag | undefined {
    if (this.flagged.has(rule) || this.settings.action === 'off') return undefined;
    this.flagged.add(rule);
    return { rule, message };
  }
}

export const warningOf = ({ message }: Flag, stage: string): string => `The ${stage}'s turn ${message}`;

/**
 * The notification for a flag. A cost is known only once the turn is over, so that one offers no way to correct the
 * turn.
 */
export function noticeOf(
  flag: Flag,
  id: string,
  stage: string,
  action: WatcherSettings['action'],
): { title: string; text: string } {
  const warning = warningOf(flag, stage);
  if (flag.rule === 'cost')
    return {
      title: `${id} costs more than usual`,
      text: `${warning}\n\`storyrun logs ${id} --stage ${stage}\` shows what it did.`,
    };
  const next =
    action === 'warn'
      ? `\`storyrun logs ${id} -f\` shows it, and \`storyrun steer ${id} TEXT\` puts it right.`
      : `The watcher ${action === 'stop' ? 'stops it' : 'interrupts it, and tells it to change course'}.`;
  return { title: `${id} may be stuck`, text: `${warning}\n${next}` };
}

const FINISH = 'Finish what the task needs, leave the rest, and write your outputs.';
const ADVICE: Record<Flag['rule'], string> = {
  repeats: 'The same again will fail again. Find the cause, and take another way.',
  denials: 'What was refused stays refused. Work within the rules.',
  time: FINISH,
  cost: FINISH,
};

/** The ending of a turn that the watcher has interrupted. Steering counts as a re-run, so `max_reruns` limits it. */
export function endingFor({ rule, message }: Flag, action: 'steer' | 'stop', stage: string): TurnEnding {
  if (action === 'stop')
    return {
      kind: 'needs-person',
      code: 'watcher',
      message: `The watcher stopped the ${stage}'s turn, which ${message}`,
    };
  const advice = `${ADVICE[rule]} If you cannot, say why in blocked.json.`;
  return { kind: 'failed', resumable: true, message: `The watcher interrupted the turn, which ${message}\n${advice}` };
}
