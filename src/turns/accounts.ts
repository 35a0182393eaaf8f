import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Mutex } from 'async-mutex';
import {
  admit,
  limitIn,
  outageAfter,
  unknownAccount,
  type AccountState,
  type Wait,
} from '../agents/accounts/capacity.js';
import type { TurnReport } from '../agents/turn-report.js';
import { writeJson } from '../platform/files/files.js';
import { readStored, unlessDamaged } from '../platform/files/stored.js';
import type { Home } from '../platform/home.js';
import { digestOf } from '../platform/text.js';
import type { Config } from '../project/config/schema.js';
import type { SignalName } from '../run/protocol.js';
import type { RunState } from '../run/state/state.js';

/**
 * An agent reports a usage limit at once. A trial turn that has met none after this long has capacity, even if its
 * agent never says so.
 */
const PROBE_PATIENCE_MS = 10_000;

/** Permission to start a turn. `outage` is set when the turn tests whether that outage has ended. */
export interface Pass {
  kind: 'pass';
  outage: number | null;
  /** Lets the turns that wait for this one's result ask again. */
  release(): void;
}

/** Tracks usage limits. They belong to the account, so what one run learns applies to all runs of this home. */
export class Accounts {
  private readonly home: Home;
  private readonly client: Client;
  private readonly lock = new Mutex();
  private readonly probes = new Map<string, { answered: Promise<void>; patientUntil: number }>();

  constructor(home: Home, client: Client) {
    this.home = home;
    this.client = client;
  }

  async enter(key: string, run: RunState, config: Config): Promise<Pass | Wait> {
    for (;;) {
      const answer = await this.update(key, (account) => {
        const admission = admit(account, { now: Date.now(), insist: run.insist, waivedUntil: run.waivedUntil }, config);
        if (admission.kind !== 'wait') return this.passOrQueue(key, account);
        if (admission.code === 'capacity') addWaiter(account, run);
        return admission;
      });
      if (answer.kind !== 'queue') return answer;
      await answer.turn;
    }
  }

  /** Ends `outage` and wakes the waiting runs, since the model has answered a turn that began during it. */
  async isBack(key: string, outage: number | null): Promise<void> {
    if (outage === null) return;
    const waiting = await this.update(key, (account) => {
      if (account.out?.until !== outage) return [];
      account.out = null;
      return account.waiting.splice(0);
    });
    // A run that misses the signal still wakes by its timer.
    const signal: SignalName = 'capacity-back';
    for (const id of waiting)
      this.client.workflow
        .getHandle(id)
        .signal(signal)
        .catch(() => {});
  }

  /** Records the usage that a turn reported. If the turn hit a limit, returns when to try again. */
  learn(
    key: string,
    { ending, usage }: TurnReport,
    run: RunState,
    config: Config,
    hasFallback = false,
  ): Promise<number | undefined> {
    return this.update(key, (account) => {
      if (usage) account.usage = { ...usage, at: Date.now() };
      const now = Date.now();
      const limit = limitIn(ending, account, { now, throttledSince: run.throttle?.since, hasFallback }, config);
      if (!limit) return undefined;
      account.out = outageAfter(account, limit, now, config);
      addWaiter(account, run);
      return account.out.until;
    });
  }

  private passOrQueue(key: string, { out }: AccountState): Pass | { kind: 'queue'; turn: Promise<unknown> } {
    const probe = this.probes.get(key);
    const patience = (probe?.patientUntil ?? 0) - Date.now();
    if (out && probe && patience > 0)
      return { kind: 'queue', turn: Promise.race([probe.answered, sleep(patience, undefined, { ref: false })]) };
    if (!out || probe) return { kind: 'pass', outage: out?.until ?? null, release: () => {} };

    let answer = (): void => {};
    const answered = new Promise<void>((resolve) => (answer = resolve));
    this.probes.set(key, { answered, patientUntil: Date.now() + PROBE_PATIENCE_MS });
    const release = (): void => {
      if (this.probes.get(key)?.answered === answered) this.probes.delete(key);
      answer();
    };
    return { kind: 'pass', outage: out.until, release };
  }

  private update<T>(key: string, change: (account: AccountState) => T): Promise<T> {
    const file = join(this.home.dir, 'accounts', `${digestOf(key).slice(0, 16)}.json`);
    return this.lock.runExclusive(async () => {
      const account = (await unlessDamaged(readStored<AccountState>(file))) ?? unknownAccount();
      account.driver = key.split('-')[0];
      const before = JSON.stringify(account);
      const result = change(account);
      if (JSON.stringify(account) !== before) await writeJson(file, account);
      return result;
    });
  }
}

function addWaiter(account: AccountState, { workflowId }: RunState): void {
  if (!account.waiting.includes(workflowId)) account.waiting.push(workflowId);
}
