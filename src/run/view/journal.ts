import { join } from 'node:path';
import type { StreamReader } from '../../agents/drivers/driver.js';
import { driverFor } from '../../agents/drivers/index.js';
import type { AgentEvent, TurnAgent } from '../../agents/turn-report.js';
import { readJsonIfExists } from '../../platform/files/files.js';
import { Tail } from '../../platform/files/tail.js';
import { jobFiles } from '../../platform/jobs/folder.js';
import { readEntries, turnRecordDir, type LogEntry } from '../folder/record.js';
import { stepDir, turnJobDir } from '../folder/store.js';
import type { RunState } from '../state/state.js';

/** `together` says that another turn was under way at the same time, so that a reader has to be told whose this is. */
export type Activity = { event: 'agent'; step: number; stage: string; together?: true } & AgentEvent;
export type JournalItem = LogEntry | Activity;

interface OpenTurn {
  stage: string;
  startedAt: string;
  together?: true;
  tail: Tail;
  reader?: StreamReader;
  findReader(): Promise<StreamReader>;
}

/** Which agent takes a turn is settled only as it starts, so this is asked once the turn has printed something. */
async function readerFor({ where }: RunState, step: number, record: string): Promise<StreamReader> {
  const read = <T>(path: string): Promise<T | undefined> => readJsonIfExists<T>(path).catch(() => undefined);
  const taker =
    (await read<TurnAgent>(join(record, 'turn.json'))) ??
    (await read<{ by?: TurnAgent }>(join(stepDir(where.dir, step), 'opening.json')))?.by;
  return driverFor({ driver: taker?.driver ?? 'command' }).reader({ id: '', resume: false, countedUsd: 0 });
}

/** A run's events in order, with what each agent did between the start and the end of its turn. */
export class Journal {
  private readonly seen = new Set<string>();
  private readonly turns = new Map<number, OpenTurn>();

  /** With `raw`, each line of an agent's stream is given as it is. */
  constructor(
    private readonly wantsActivityOf: (stage: string) => boolean,
    private readonly raw: boolean = false,
  ) {}

  /** What is new since the last call. */
  async *read(state: RunState): AsyncGenerator<JournalItem> {
    for (const entry of await readEntries(state.where.record)) {
      if (this.seen.has(entry.key)) continue;
      this.seen.add(entry.key);
      if (entry.event === 'turn-ended' && entry.step !== undefined) yield* this.activity(entry.step, true);
      yield entry;
      if (entry.event === 'turn-started') this.open(state, entry);
    }
    for (const step of [...this.turns.keys()]) yield* this.activity(step, false);
  }

  private open(state: RunState, { step, stage, time }: LogEntry): void {
    if (step === undefined || !stage || this.turns.has(step) || !this.wantsActivityOf(stage)) return;
    const record = turnRecordDir(state.where.record, step, stage);
    this.turns.set(step, {
      stage,
      startedAt: time,
      tail: new Tail([
        { folder: state.where.record, path: join(record, 'stream.log') },
        { folder: state.where.dir, path: jobFiles(turnJobDir(state.where.dir, step)).stdoutFile },
      ]),
      findReader: () => readerFor(state, step, record),
    });
    // Turns that start together are logged with one time.
    const others = [...this.turns.values()].filter((turn) => turn.startedAt === time);
    if (others.length > 1) for (const turn of others) turn.together = true;
  }

  private async *activity(step: number, ended: boolean): AsyncGenerator<Activity> {
    const turn = this.turns.get(step);
    if (!turn) return;
    if (ended) this.turns.delete(step);
    for await (const line of turn.tail.lines(ended)) {
      turn.reader ??= await turn.findReader();
      const events: AgentEvent[] = this.raw ? [{ kind: 'said', text: line }] : turn.reader.read(line);
      for (const event of events) yield { event: 'agent', step, stage: turn.stage, together: turn.together, ...event };
    }
  }
}
