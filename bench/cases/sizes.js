// What large documents, outputs, repositories and suites cost.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cpuSeconds, diskMb, figure, growthMb, median, s, seconds } from '../measure.js';
import { writeAll } from '../scene.js';

const TURNS = 5;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** One story, so that the engine has loaded and compiled all that the next will use. */
async function warmUp(scene) {
  await scene.project().cli('run', 'story-001');
  return scene.up().worker_pid;
}

export async function prompts(scene) {
  const section = (at) => `## Part ${at}\n\n${'Slugs are lowered, and their words are joined. '.repeat(21)}\n\n`;
  const project = scene.project({ files: { 'docs/architecture.md': times(440, section).join('') } });
  const table = times(5000, (at) => `row ${at} ${'of the table of letters '.repeat(4)}\n`).join('');
  writeAll(project.bench, {
    table,
    'implementer.sh': 'for n in 0 1 2 3 4 5 6 7 8 9; do sed "s/^/$n /" "$BENCH/table" >src/table-$n.txt; done',
  });
  await project.cli('run', 'story-001');
  const sizes = project.log('prompts').map((bytes) => bytes / 1000);
  const diff = project.git('diff', 'main', 'story/story-001').length / 1e6;
  const detail = `${sizes.map(Math.round).join(', ')} KB, beside a 440 KB document and a ${diff.toFixed(1)} MB diff`;
  const small = scene.project({ hasMutants: true });
  await small.cli('run', 'story-001');
  const least = small.log('prompts').map((bytes) => bytes / 1000);
  return [
    figure('Largest prompt for a one-file change', Math.max(...least), 12, 'KB', `${least.join(', ')} KB`),
    figure('Largest prompt for a huge change', Math.max(...sizes), 48, 'KB', detail),
  ];
}

export async function flood(scene) {
  const worker = await warmUp(scene);
  const project = scene.project();
  writeAll(project.bench, {
    'implementer.sh': `yes '${'All work and no play. '.repeat(5)}' | head -c 1000000000; echo`,
  });
  let took;
  const growth = await growthMb(worker, async () => (took = await seconds(() => project.cli('run', 'story-001'))));
  const { dir, record } = project.state('story-001').where;
  return [
    figure('A turn that prints 1 GB', growth, 100, 'MB more in the worker', `the story took ${s(took)}`),
    figure('Its disk use', diskMb(dir, record), 250, 'MB', "the run's folder and its record"),
  ];
}

/** A story's seconds in all, and from one writer's start to the next's. */
async function timedStory(project) {
  const stamp = 'date +%s.%N >>"$BENCH/starts"';
  writeAll(project.bench, { 'implementer.sh': stamp, 'tester.sh': stamp });
  const whole = await seconds(() => project.cli('run', 'story-001'));
  const [first, second] = project.log('starts');
  return { whole, turn: second - first };
}

export async function manyFiles(scene) {
  await warmUp(scene);
  const small = await timedStory(scene.project());
  const file = (at) => [`vendor/${at % 100}/${Math.floor(at / 100) % 20}/file-${at}.txt`, `${at}\n`];
  const project = scene.project({ files: Object.fromEntries(times(100_000, file)) });
  project.git('gc', '--quiet');
  const checkout = await seconds(() => project.git('clone', '--quiet', '.', '../copy'));
  // Or the story would wait for the disk to take these 200,000 files.
  execFileSync('sync');
  const status = await median(5, () => seconds(() => project.git('status')));

  const large = await timedStory(project);
  const { dir } = project.state('story-001').where;
  const checkouts = readdirSync(dir).filter((name) => existsSync(join(dir, name, 'vendor'))).length;
  const turn = `${s(large.turn)} from one turn to the next, less ${s(small.turn)} in a small repository; git status takes ${s(status)}`;
  const added = (large.whole - small.whole - checkouts * checkout) / TURNS;
  const whole = `${s(large.whole)}, less ${s(small.whole)} in a small repository and ${s(checkout)} a checkout`;
  return [
    figure('100,000 files', (large.turn - small.turn) / status, 3, 'times git status per turn', turn),
    figure('With its gates and delivery', added / status, null, 'times git status per turn', whole),
    figure('Its full checkouts', checkouts, 2, 'checkouts', 'the worktree and the clean clone'),
  ];
}

/** The gates read and compare reports in the worker, so their own cost is what a larger suite adds to the worker's. */
export async function manyTests(scene) {
  const worker = await warmUp(scene);
  async function storyWith(count) {
    const project = scene.project();
    const testCase = (at) => `<testcase classname="part ${at % 500}" name="case ${at}" time="0.001"/>\n`;
    writeAll(project.bench, { 'more-tests.xml': times(count, testCase).join('') });
    const before = cpuSeconds(worker);
    const mb = await growthMb(worker, () => project.cli('run', 'story-001'));
    return { cpu: cpuSeconds(worker) - before, mb };
  }
  await storyWith(5000);
  const [none, some, many] = [await storyWith(0), await storyWith(5000), await storyWith(50_000)];
  const growth = (key, unit, show) => {
    const detail = `${[none, some, many].map((story) => show(story[key])).join(', ')} with 2, 5,000 and 50,000 tests`;
    return figure('Ten times the tests', (many[key] - none[key]) / Math.abs(some[key] - none[key]), 12, unit, detail);
  };
  return [growth('cpu', 'times the CPU time', s), growth('mb', 'times the memory', (mb) => `${Math.round(mb)} MB`)];
}
