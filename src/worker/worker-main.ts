import { claim, holderOf, sameProcess, thisProcess } from '../engine/claims.js';
import { messageOf } from '../platform/errors.js';
import { openHome } from '../platform/home.js';

process.stderr.on('error', () => {});
try {
  const home = await openHome(process.argv[2]);
  const mine = claim(home, 'worker') || sameProcess(holderOf(home, 'worker'), thisProcess());
  if (!mine) throw new Error('This home has a worker already.');
  await (await import('./worker.js')).runWorker(home);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
// The claim ends with the process, and so must any activity that ignored the shutdown.
process.exit();
