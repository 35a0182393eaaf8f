import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  exists,
  jsonText,
  readJsonIfExists,
  readTail,
  readTextIfExists,
  readWithin,
  writeJson,
  writeText,
} from '../../platform/files/files.js';
import { printable } from '../../platform/text.js';
import { upgradePlan, type Plan } from '../../project/plan/plan.js';
import { costOf } from '../state/cost.js';
import type { RunState } from '../state/state.js';
import type { LogLine } from '../view/log-line.js';
import { readPlan, stepName } from './store.js';

// The record is the person's copy of a run. The engine only writes it, so deleting it loses no work.

const COPY = { fsync: false };

export interface LogEntry extends LogLine {
  format: 1;
  /** This is unique in the run, so that a repeated activity logs nothing twice. */
  key: string;
  time: string;
}

/** This file is rewritten every second or two while a step runs, so an old one means that the run is not moving. */
export interface Live {
  format: 1;
  at: number;
  step: number;
  /** How long the turn has run, less any time that the machine slept. */
  activeMs?: number;
  /** What the agent or the step is doing. */
  action?: string;
  /** What the watcher has warned of in the running turn. */
  warnings?: string[];
}

/** Holds `prompt.md`, and after the turn `outputs/`, `stream.log` (the agent's stdout), `stderr.log` and `turn.json`. */
export const turnRecordDir = (record: string, step: number, stage: string): string =>
  join(record, 'turns', `${stepName(step)}-${stage}`);

export async function createRecord(record: string): Promise<void> {
  const ignore = join(dirname(record), '.gitignore');
  if (!(await exists(ignore))) await writeText(ignore, '*\n');
  mkdirSync(record, { recursive: true });
}

export async function mirrorState(state: RunState): Promise<void> {
  const { record } = state.where;
  const [file, text] = [join(record, 'state.json'), jsonText(state)];
  if ((await readTextIfExists(file).catch(() => undefined)) === text) return;
  const { usd, complete, estimated = false } = costOf(state.turns);
  const turns = state.turns.map(({ step, stage, attempt, ending, by, costUsd, tokens, activeMs }) => ({
    step,
    stage,
    attempt,
    ending,
    agent: by ?? null,
    cost_usd: costUsd,
    tokens: tokens ?? null,
    seconds: activeMs / 1000,
  }));
  await createRecord(record);
  await writeJson(join(record, 'cost.json'), { format: 1, total_usd: usd, complete, estimated, turns }, COPY);
  await writeText(file, text);
}

export async function readEntries(record: string): Promise<LogEntry[]> {
  const lines = (await readWithin(record, join(record, 'events.jsonl')))?.toString().split('\n') ?? [];
  return lines.flatMap((line) => {
    try {
      return [JSON.parse(line) as LogEntry];
    } catch {
      return []; // Being written, or cut short by a crash.
    }
  });
}

export async function appendEntries(record: string, entries: LogEntry[]): Promise<void> {
  if (entries.length === 0) return;
  await createRecord(record);
  const file = join(record, 'events.jsonl');
  const wasCutShort = /[^\n]$/.test(await readTail(file, 1));
  appendFileSync(file, (wasCutShort ? '\n' : '') + entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  appendFileSync(
    join(record, 'events.log'),
    entries.map(({ time, message }) => `[${time}] ${printable(message)}\n`).join(''),
  );
}

export const writeLive = (record: string, live: Omit<Live, 'format' | 'at'>): Promise<void> =>
  writeJson(join(record, 'live.json'), { format: 1, at: Date.now(), ...live }, COPY);
export const readLive = (record: string): Promise<Live | undefined> =>
  readJsonIfExists<Live>(join(record, 'live.json'));

/** This is for display only, since it falls back on the record's copy, which is not trusted to run anything. */
export function planOf({ where, plan }: RunState): Promise<Plan | undefined> {
  return readPlan(where.dir, plan)
    .catch(() => readJsonIfExists<Plan>(join(where.record, 'plan.json')).then((copy) => copy && upgradePlan(copy)))
    .catch(() => undefined);
}
