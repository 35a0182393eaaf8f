import { stopEngine } from '../../engine/engine.js';
import { writeRecord } from '../../engine/records.js';
import { openHome } from '../../platform/home.js';
import { print, say } from '../../platform/terminal/output.js';

export default async function down(): Promise<void> {
  const home = await openHome();
  // This is written first, so that `status --watch` does not think that the engine crashed and restart it.
  await writeRecord(home, 'stopped', { at: Date.now() });
  if (!(await stopEngine(home))) return print('The engine is not running.');
  print('The engine has stopped.');
  say(
    'Stopping the engine never interrupts an agent or a test suite. Any unfinished run continues after `storyrun up`.',
    'dim',
  );
}
