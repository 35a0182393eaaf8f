import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { buildRecordOf } from '../../build/report.js';
import { exists, writeJson, writeText } from '../../platform/files/files.js';
import { Mask } from '../../platform/secrets/mask.js';
import { digestOf } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import { appendEntries, readEntries } from '../../run/folder/record.js';
import type { RunEvent } from '../../run/state/events.js';
import type { RunState } from '../../run/state/state.js';
import { holdOf } from '../../run/state/status.js';
import type { LogLine } from '../../run/view/log-line.js';
import { escalationOf } from '../report/index.js';

export interface Transition {
  before: RunState;
  event: RunEvent;
  after: RunState;
  plan: Plan;
}

/**
 * Writes what happens into the run's record. Each entry is written once, however often Temporal repeats the activity.
 */
export class EventLog {
  private readonly state: () => RunState;
  private readonly mask: () => Mask;
  private loggedKeys: Promise<Set<string>> | undefined;

  constructor(state: () => RunState, mask: () => Mask | undefined = () => undefined) {
    this.mask = () => mask() ?? new Mask([]);
    this.state = state;
  }

  /** The path is looked up each time, since the project may have been moved. */
  private get record(): string {
    return this.state().where.record;
  }

  note(step: number, message: string): Promise<void> {
    return this.appendOnce([{ event: 'note', step, message }], () => `step ${step} ${message}`);
  }

  warn({ id: step, stage }: { id: number; stage: string }, message: string): Promise<void> {
    return this.appendOnce([{ event: 'watcher', tone: 'warn', step, stage, message }], () => `step ${step} ${message}`);
  }

  async transition({ before, event, after, plan }: Transition, lines: LogLine[]): Promise<void> {
    await this.appendOnce(lines, (line, index) => `revision ${after.revision} ${index} ${line.event}`);
    if (event.type === 'start' || after.plan !== before.plan)
      await writeJson(join(this.record, 'plan.json'), this.mask().value(plan));
    const verdict = event.type === 'turn-ended' && event.outputs?.kind === 'valid' && event.outputs.verdict;
    const file = join(this.record, 'attempts', `${before.attempt}.json`);
    // A red gate may end an attempt with no verdict.
    if (verdict || (after.retries.length > before.retries.length && !(await exists(file)))) {
      const { attempt, candidate } = before;
      const proof = event.type === 'gated' ? event.proof : before.proof;
      await writeJson(file, { format: 1, attempt, commit: candidate?.commit, proof, verdict: verdict || null });
    }
    const ledger = join(this.record, 'ledger.json');
    if (after.ledger.length > 0 && (!isDeepStrictEqual(after.ledger, before.ledger) || !(await exists(ledger))))
      await writeJson(ledger, { format: 1, entries: after.ledger }, { fsync: false });
    if (after.build) {
      const old = before.revision > 0 ? buildRecordOf(before, plan) : {};
      for (const [name, text] of Object.entries(buildRecordOf(after, plan)))
        if (text !== old[name]) await writeText(join(this.record, name), `${text}\n`, { fsync: false });
    }
    const escalation = join(this.record, 'escalation.md');
    if (holdOf(after)?.status === 'escalated') await writeText(escalation, escalationOf(after));
    else if (holdOf(before)) await rm(escalation, { force: true });
  }

  private async appendOnce(lines: LogLine[], identity: (line: LogLine, index: number) => string): Promise<void> {
    const loggedKeys = await (this.loggedKeys ??= readEntries(this.record).then(
      (old) => new Set(old.map(({ key }) => key)),
    ));
    const time = new Date().toISOString();
    const entries = lines
      .map((line, index) => {
        const key = digestOf(`${this.state().nonce} ${identity(line, index)}`).slice(0, 16);
        return { format: 1 as const, key, time, ...line, message: this.mask().text(line.message) };
      })
      .filter(({ key }) => !loggedKeys.has(key));
    await appendEntries(this.record, entries);
    for (const { key } of entries) loggedKeys.add(key);
  }
}
