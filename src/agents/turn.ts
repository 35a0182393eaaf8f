import { readTail } from '../platform/files/files.js';
import { awaitJob, jobFiles, stopJob } from '../platform/jobs/index.js';
import type { JobSpec } from '../platform/jobs/job.js';
import { NO_TOKENS, estimateUsd, type Tokens } from './accounts/tokens.js';
import type { Account, StreamReader, TurnRequest } from './drivers/driver.js';
import { driverFor } from './drivers/index.js';
import type { AgentEvent, TurnReport } from './turn-report.js';

interface TurnPlace {
  cwd: string;
  promptFile: string;
  timeoutMs: number;
  idleMs: number;
}

export function turnJob(request: TurnRequest, { cwd, promptFile, timeoutMs, idleMs }: TurnPlace): JobSpec {
  return { ...driverFor(request.agent).command(request), cwd, stdinFile: promptFile, timeoutMs, idleMs };
}

interface TurnWatcher {
  onEvent(event: AgentEvent): void;
  onTick(activeMs: number): void;
  /** Called once, when the model first answers. */
  onAnswer(): Promise<void>;
}

interface TurnSpending extends Pick<TurnRequest, 'maxCostUsd'>, Pick<Account, 'subscription'> {
  /** Dollars per million tokens. */
  rates: Tokens;
}

function priced(report: TurnReport, { rates, subscription }: TurnSpending): TurnReport {
  const { costUsd, tokens, usage } = report;
  const estimate = costUsd === null && tokens?.output ? { costUsd: estimateUsd(tokens, rates), estimated: true } : {};
  return { ...report, ...estimate, subscription: subscription && !usage?.overage };
}

/** Follows a turn's job from its first line to its end, whether it began just now or under another worker. */
export async function watchTurn(
  jobDir: string,
  reader: StreamReader,
  spending: TurnSpending,
  watcher: TurnWatcher,
): Promise<{ report: TurnReport; activeMs: number }> {
  const isOverBudget = (): boolean =>
    estimateUsd(reader.tokens?.() ?? NO_TOKENS, spending.rates) >= (spending.maxCostUsd ?? Infinity);
  let answered = false;
  const job = await awaitJob(jobDir, {
    onTick: watcher.onTick,
    async onLine(line) {
      reader.read(line).forEach(watcher.onEvent);
      if (reader.unguarded() || isOverBudget()) await stopJob(jobDir);
      if (answered || !reader.answered()) return;
      answered = true;
      await watcher.onAnswer();
    },
  });
  const report = reader.conclude(job, await readTail(jobFiles(jobDir).stderrFile), Date.now());
  if (report.ending.kind === 'interrupted' && isOverBudget()) report.ending = { kind: 'over-budget' };
  return { report: priced(report, spending), activeMs: job.activeMs };
}
