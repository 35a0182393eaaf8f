import { join } from 'node:path';
import type { AgentEvent, TurnReport } from '../agents/turn-report.js';
import { readJsonIfExists, writeJson } from '../platform/files/files.js';
import { isRunning, stopJob } from '../platform/jobs/index.js';
import { watcherSchema, type WatcherSettings } from '../project/config/watcher.js';
import { turnJobDir } from '../run/folder/store.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { usualTurn } from '../run/view/estimates.js';
import type { TurnContext } from './context.js';
import { Watch, costLimit, endingFor, noticeOf, warningOf, type Flag } from './watcher.js';

/**
 * The flags are stored, since a worker that takes the turn over reads its stream from the start and must not repeat
 * them.
 */
interface Flags {
  format: 1;
  flags: Flag[];
  /** The flag for which the turn was interrupted. */
  acted?: Flag;
}

const settingsOf = ({ config }: Pick<StepContext, 'config'>): WatcherSettings =>
  config.watcher ?? watcherSchema.parse({});

/**
 * Returns the cost cap by which the watcher acts. An agent's CLI reports its cost only when it ends, but can stop
 * itself at a cap.
 */
export function watchedCap(
  context: Pick<StepContext, 'config' | 'state'>,
  stage: string,
  ownCap: number | undefined,
): number | undefined {
  const settings = settingsOf(context);
  const limit = settings.action === 'warn' ? undefined : costLimit(settings, usualTurn(context.state, stage));
  return limit !== undefined && limit < (ownCap ?? Infinity) ? limit : undefined;
}

/**
 * Applies the watcher's rules to one running turn. It warns, notifies and, if the config says so, interrupts the turn.
 */
export class TurnWatch {
  private readonly settings: WatcherSettings;
  private readonly watch: Watch;
  private readonly file: string;
  private kept: Flags = { format: 1, flags: [] };
  private work: Promise<void>;

  constructor(
    private readonly context: Pick<
      TurnContext,
      'config' | 'state' | 'step' | 'runDir' | 'progress' | 'warn' | 'notify'
    >,
    private readonly step: StepOf<'turn'>,
  ) {
    this.settings = settingsOf(context);
    this.watch = new Watch(this.settings, usualTurn(context.state, step.stage));
    this.file = join(context.step.dir, 'flags.json');
    this.work = readJsonIfExists<Flags>(this.file).then(
      (kept) => void (this.kept = kept ?? this.kept),
      () => {},
    );
  }

  event(event: AgentEvent): void {
    this.raise(this.watch.event(event));
  }

  tick(activeMs: number): void {
    this.raise(this.watch.time(activeMs));
  }

  /** The turn's report, with the watcher's ending if it was the watcher that ended it. */
  async conclude(report: TurnReport, watchedUsd: number | undefined): Promise<TurnReport> {
    const { ending, costUsd } = report;
    const atCap = ending.kind === 'over-budget' ? watchedUsd : undefined;
    const costly = this.watch.cost(Math.max(costUsd ?? 0, atCap ?? 0));
    this.raise(costly);
    await this.work;
    const { action } = this.settings;
    const cause = atCap === undefined ? ending.kind === 'interrupted' && this.kept.acted : costly;
    if (!cause || (action !== 'steer' && action !== 'stop')) return report;
    return { ...report, ending: endingFor(cause, action, this.step.stage) };
  }

  /** Errors are ignored, since a warning that cannot be written is no reason to lose a turn. */
  private raise(flag: Flag | undefined): void {
    if (flag) this.work = this.work.then(() => this.act(flag)).catch(() => {});
  }

  private async act(seen: Flag): Promise<void> {
    const { context, step, settings, kept } = this;
    const { state, progress } = context;
    const job = turnJobDir(context.runDir, step.id);
    const flag = kept.flags.find(({ rule }) => rule === seen.rule) ?? seen;
    const cuts = settings.action !== 'warn' && (await isRunning(job));
    if (flag === seen) kept.flags.push(flag);
    if (cuts) kept.acted ??= flag;
    await writeJson(this.file, kept);

    const message = warningOf(flag, step.stage);
    progress.warnings = [...(progress.warnings ?? []), message];
    await context.warn(step, message);
    const key = `${state.nonce} watcher ${step.id} ${flag.rule}`;
    await context.notify({
      key,
      event: 'watcher',
      ...noticeOf(flag, state.id, step.stage, cuts ? settings.action : 'warn'),
    });
    if (cuts) await stopJob(job);
  }
}
