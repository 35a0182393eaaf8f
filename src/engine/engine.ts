// The engine as commands see it. `status` loads this file, so whatever starts or stops things is imported late.
import type { Home } from '../platform/home.js';
import type { Engine, EngineOptions } from './running.js';

/** Starts, repairs or upgrades the engine as needed, and returns when it is ready for work. */
export async function ensureEngine(home: Home, options: EngineOptions = {}): Promise<Engine> {
  return (await import('./start.js')).startEngine(home, options);
}

/** Running jobs are left alone, and the next worker takes them up. False when nothing was running. */
export async function stopEngine(home: Home): Promise<boolean> {
  return (await import('./stop.js')).stopWhenFree(home);
}
