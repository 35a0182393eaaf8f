import { ensureEngine } from '../../engine/engine.js';
import { runningEngine, type Engine } from '../../engine/running.js';
import type { Home } from '../../platform/home.js';
import type { RunState } from '../state/state.js';
import type { Connected } from './connect.js';
import type { RunHandle } from './workflow.js';

/** A command's connection to the engine. It opens, and starts the engine, only when it is first needed. */
export class Link {
  readonly #home: Home;
  #opening: Promise<Connected> | undefined;
  #open: Connected | undefined;
  #starting: Promise<unknown> | undefined;

  constructor(home: Home) {
    this.#home = home;
  }

  /** Makes sure that the engine takes work. */
  async start(): Promise<void> {
    await (this.#opening ?? (this.#starting ??= ensureEngine(this.#home)));
  }

  open(): Promise<Connected> {
    this.#opening ??= import('./connect.js').then(async ({ connect }) => (this.#open = await connect(this.#home)));
    return this.#opening;
  }

  /** Returns the engine if it is running, for links to the UI. It starts nothing. */
  engine(): Engine | null {
    return this.#open?.engine ?? runningEngine(this.#home);
  }

  async handleOf(state: RunState): Promise<RunHandle> {
    const [{ client, engine }, { RunHandle }] = await Promise.all([this.open(), import('./workflow.js')]);
    return new RunHandle({ client, home: this.#home, rules: engine.rules }, state);
  }

  /** Has the run's workflow catch up, and starts one from the snapshot if Temporal has none that can be used. */
  async syncRun(state: RunState): Promise<void> {
    await (await this.handleOf(state)).sync();
  }

  /** The next use connects anew, and so checks the engine again. */
  async close(): Promise<void> {
    const open = this.#open;
    this.#open = this.#opening = this.#starting = undefined;
    await open?.close();
  }
}

export async function withLink<T>(home: Home, use: (link: Link) => Promise<T>): Promise<T> {
  const link = new Link(home);
  try {
    return await use(link);
  } finally {
    await link.close();
  }
}
