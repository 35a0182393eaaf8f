import { ensureEngine } from '../../engine/engine.js';
import { runningEngine, type Engine } from '../../engine/running.js';
import type { Home } from '../../platform/home.js';
import type { RunState } from '../state/state.js';
import type { Connected } from './connect.js';
import type { RunHandle } from './workflow.js';

/** A command's line to the engine. It opens, and starts the engine, only when it is first needed. */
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

  /** For links to the UI. Starts nothing. */
  engine(): Engine | null {
    return this.#open?.engine ?? runningEngine(this.#home);
  }

  async handleOf(state: RunState): Promise<RunHandle> {
    const [{ client, engine }, { RunHandle }] = await Promise.all([this.open(), import('./workflow.js')]);
    return new RunHandle({ client, home: this.#home, rules: engine.rules }, state);
  }

  /** Starts the run's workflow from its snapshot, if Temporal has none that can serve. */
  async nudge(state: RunState): Promise<void> {
    await (await this.handleOf(state)).sync();
  }

  /** The next use opens it anew, and so checks the engine again. */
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
