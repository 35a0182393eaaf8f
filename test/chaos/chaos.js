// npm run chaos -- [--seed N] [--faults N] [--per-story N] [--lanes N]. docs/operations.md has the method.
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { provideServerBinary } from '../../dist/engine/binary.js';
import { progressOn } from '../../dist/engine/progress.js';
import { killAll, killAtOnce, planFaults } from './faults.js';
import { Ordeal } from './ordeal.js';
import { Scene } from './scene.js';

const DEFAULTS = { seed: 1, faults: 200, 'per-story': 25, lanes: 2 };

function readFlags() {
  try {
    const options = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }]));
    const given = Object.entries(parseArgs({ options }).values);
    for (const [name, text] of given) if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a number from 1.`);
    return { ...DEFAULTS, ...Object.fromEntries(given.map(([name, text]) => [name, Number(text)])) };
  } catch (error) {
    console.error(`${error.message}\nThe flags and their defaults: ${JSON.stringify(DEFAULTS)}`);
    process.exit(1);
  }
}

function randomFrom(seed) {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

const flags = readFlags();
const binary = await provideServerBinary(process.env, progressOn(process.stderr));
const began = Date.now();
const seconds = (ms) => Math.round(ms / 100) / 10;
const open = new Set();
const results = [];
let nextSeed = flags.seed;
let owed = flags.faults;

async function story(seed, count) {
  const say = (text) => console.error(`${seconds(Date.now() - began)}s seed ${seed}: ${text}`);
  const scene = new Scene(binary.path);
  const ordeal = new Ordeal(scene, say);
  open.add(scene);
  const problems = await ordeal.run(planFaults(randomFrom(seed), count)).catch((error) => [error.message]);
  await killAll(scene);
  open.delete(scene);
  if (problems.length === 0) rmSync(scene.folder, { recursive: true, force: true, maxRetries: 5 });
  else problems.push(`Its files are in ${scene.folder}. Again: --seed ${seed} --faults ${count} --per-story ${count}`);
  say(problems.length > 0 ? `FAILED\n  ${problems.join('\n  ')}` : `passed, with ${ordeal.landed.length} faults`);
  return { seed, problems, landed: ordeal.landed, recoveriesMs: ordeal.recoveriesMs };
}

// A fault whose story completed first does not count, and is owed by the next story.
async function lane() {
  while (owed > 0) {
    const count = Math.min(owed, flags['per-story']);
    owed -= count;
    const result = await story(nextSeed++, count);
    results.push(result);
    if (result.problems.length === 0) owed += count - result.landed.length;
  }
}

process.once('exit', () => open.forEach(killAtOnce));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(130));
await Promise.all(Array.from({ length: flags.lanes }, lane));

const landed = results.flatMap((result) => result.landed).sort();
const recoveries = results.flatMap(({ recoveriesMs }) => recoveriesMs.map(seconds)).sort((a, b) => a - b);
const failed = results.filter(({ problems }) => problems.length > 0).map(({ seed, problems }) => ({ seed, problems }));
const summary = {
  stories: results.length,
  faults: landed.length,
  kinds: Object.fromEntries(landed.map((kind) => [kind, landed.filter((other) => other === kind).length])),
  recovery_seconds: { count: recoveries.length, median: recoveries[recoveries.length >> 1], most: recoveries.at(-1) },
  seconds: seconds(Date.now() - began),
  failed,
};
console.log(JSON.stringify(summary, null, 2));
process.exitCode = failed.length > 0 ? 1 : 0;
