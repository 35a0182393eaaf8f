import { runKeeper } from '../engine/keeper.js';
import { openHome } from '../platform/home.js';

// Being replaced or stopped is no failure, so a service manager does not start this keeper again.
process.on('SIGTERM', () => process.exit(0));
// A full disk must not end the keeper through its own log.
process.stderr.on('error', () => {});
await runKeeper(await openHome(process.argv[2]));
