// `npm run bench [CASE...]`: prints each figure beside its floor and its target. docs/benchmarks.md has the method.
import { cpus, loadavg } from 'node:os';
import { provideServerBinary } from '../dist/engine/binary.js';
import { progressOn } from '../dist/engine/progress.js';
import { coldStart, commands } from './cases/commands.js';
import { paused } from './cases/paused.js';
import { flood, manyFiles, manyTests, prompts } from './cases/sizes.js';
import { eight, instant, paced } from './cases/stories.js';
import { Scene } from './scene.js';

const CASES = {
  paced,
  instant,
  eight,
  prompts,
  commands,
  paused,
  flood,
  'many-files': manyFiles,
  'many-tests': manyTests,
  'cold-start': coldStart,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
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
      const met = value <= most;
      console.log(`${met ? 'met   ' : 'MISSED'} ${work}: ${Number(value.toFixed(2))} ${unit} (at most ${most})`);
      console.log(`       ${detail}`);
      if (!met) process.exitCode = 1;
    }
  } finally {
    await scene.remove();
  }
}
