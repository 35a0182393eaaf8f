// Running 1,000 stories to get 1,000 runs would take most of an hour, so one real run is copied.
import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeAll } from './scene.js';

/** Copies a run's state and plan under another id, and with `whole` its git store, worktree and steps too. */
export function copyRun(project, from, id, { whole = false } = {}) {
  const { dir, record } = project.state(from).where;
  const text = readFileSync(join(dir, 'state.json'), 'utf8').replaceAll(from, id);
  const state = { ...JSON.parse(text), nonce: id };
  const copy = join(dirname(dir), id);
  if (whole) cpSync(dir, copy, { recursive: true });
  else cpSync(join(dir, 'plans'), join(copy, 'plans'), { recursive: true });
  for (const folder of [copy, join(dirname(record), id)])
    writeAll(folder, { 'state.json': JSON.stringify(state, null, 2) });
  return state;
}
