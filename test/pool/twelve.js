// npm run check:pool [-- COUNT]. CONTRIBUTING.md has the method.
import startServer from '../support/start-server.js';
import stopServer from '../support/stop-server.js';
import { night } from './batch.js';

const [text = '12', ...rest] = process.argv.slice(2);
const count = Number(text);
if (!Number.isInteger(count) || count < 2 || count > 999 || rest.length > 0) {
  console.error('Give the number of stories, from 2 to 999, or nothing for 12.');
  process.exit(1);
}

await startServer();
try {
  const began = Date.now();
  const { faults, takenOver, turns, cutShort } = await night(process.env.STORYRUN_TEST_ADDRESS, count, console.log);
  console.log(`${count} stories in ${Math.round((Date.now() - began) / 1000)} s. Taken over: ${takenOver.join(', ')}.`);
  console.log(`${turns} turns, of which the kill cut ${cutShort} short.`);
  console.log(faults.join('\n') || 'Each story was delivered once, and no finished turn was repeated.');
  process.exitCode = faults.length > 0 ? 1 : 0;
} finally {
  await stopServer();
}
