import { join } from 'node:path';
import type { AgentConfig } from '../core/config.js';
import { settingsFor } from '../core/plan.js';
import type { RunState } from '../core/run/state.js';
import type { AgentEvent } from '../core/turn.js';
import { readJsonIfExists } from '../host/files.js';
import { jobFiles } from '../host/jobs/folder.js';
import { planOf, readEntries, turnRecordDir, type Entry } from '../host/runs/record.js';
import { turnJobDir } from '../host/runs/store.js';
import { Tail } from '../host/runs/tail.js';
import type { StreamReader } from './driver.js';
import { driverFor } from './drivers.js';

export type Activity = { event: 'agent'; step: number; stage: string } & AgentEvent;
export type JournalItem = Entry | Activity;

interface OpenTurn {
  stage: string;
  tail: Tail;
  reader: StreamReader;
}

/** A finished turn names its own driver, since a `resume` may have taken up another. */
async function agentOf(state: RunState, record: string, name: string): Promise<AgentConfig | undefined> {
  const turn = await readJsonIfExists<Pick<AgentConfig, 'driver'>>(join(record, 'turn.json')).catch(() => undefined);
  if (turn?.driver) return { driver: turn.driver, command: [] };
  const plan = await planOf(state);
  const stage = plan?.pipeline.stages.find((candidate) => candidate.name === name);
  return plan && stage && settingsFor(plan.config, stage).agent;
}

/** A run's events in order, with what each agent did between the start and the end of its turn. */
export class Journal {
  private readonly seen = new Set<string>();
  private readonly turns = new Map<number, OpenTurn>();

  constructor(private readonly wantsActivityOf: (stage: string) => boolean) {}

  /** What is new since the last call. */
  async *read(state: RunState): AsyncGenerator<JournalItem> {
    for (const entry of await readEntries(state.where.record)) {
      if (this.seen.has(entry.key)) continue;
      this.seen.add(entry.key);
      if (entry.event === 'turn-ended' && entry.step !== undefined) yield* this.activity(entry.step, true);
      yield entry;
      if (entry.event === 'turn-started') await this.open(state, entry);
    }
    for (const step of [...this.turns.keys()]) yield* this.activity(step, false);
  }

  private async open(state: RunState, { step, stage }: Entry): Promise<void> {
    if (step === undefined || !stage || this.turns.has(step) || !this.wantsActivityOf(stage)) return;
    const record = turnRecordDir(state.where.record, step, stage);
    const agent = (await agentOf(state, record, stage)) ?? { driver: 'command', command: [] };
    this.turns.set(step, {
      stage,
      tail: new Tail([
        { folder: state.where.record, path: join(record, 'stream.log') },
        { folder: state.where.dir, path: jobFiles(turnJobDir(state.where.dir, step)).stdoutFile },
      ]),
      reader: driverFor(agent).reader({ id: '', resume: false, countedUsd: 0 }),
    });
  }

  private async *activity(step: number, ended: boolean): AsyncGenerator<Activity> {
    const turn = this.turns.get(step);
    if (!turn) return;
    if (ended) this.turns.delete(step);
    for await (const line of turn.tail.lines(ended)) {
      for (const event of turn.reader.read(line)) yield { event: 'agent', step, stage: turn.stage, ...event };
    }
  }
}
