// `npm run bench [CASE...]`: prints each figure beside its floor and its target. docs/benchmarks.md has the method.
import { cpus, loadavg } from 'node:os';
import { provideServerBinary } from '../dist/engine/binary.js';
import { progressOn } from '../dist/engine/progress.js';
import { coldStart, commands } from './cases/commands.js';
import { correction, lintError } from './cases/faults.js';
import { followed } from './cases/followed.js';
import { paused } from './cases/paused.js';
import { realGates } from './cases/real-gates.js';
import { flood, manyFiles, manyTests, prompts } from './cases/sizes.js';
import { eight, instant, paced } from './cases/stories.js';
import { Scene } from './scene.js';

const CASES = {
  paced,
  instant,
  eight,
  'lint-error': lintError,
  correction,
  prompts,
  commands,
  paused,
  followed,
  flood,
  'many-files': manyFiles,
  'many-tests': manyTests,
  'cold-start': coldStart,
  'real-gates': realGates,
};

// That case needs two clones from elsewhere.
const ALL = Object.keys(CASES).filter((name) => name !== 'real-gates');
const names = process.argv.length > 2 ? process.argv.slice(2) : ALL;
const unknown = names.find((name) => !Object.hasOwn(CASES, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(CASES).join(', ')}.`);
  process.exit(1);
}

const server = await provideServerBinary(process.env, progressOn(process.stderr));
console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}\n`);
for (const name of names) {
  const scene = new Scene(server.path);
  try {
    for (const { work, value, most, unit, detail } of await CASES[name](scene)) {
      const met = most === null || value <= most;
      const [result, target] = most === null ? ['', 'no target'] : [met ? 'met' : 'MISSED', `at most ${most}`];
      console.log(`${result.padEnd(6)} ${work}: ${Number(value.toFixed(2))} ${unit} (${target})`);
      console.log(`       ${detail}`);
      if (!met) process.exitCode = 1;
    }
  } finally {
    await scene.remove();
  }
}
