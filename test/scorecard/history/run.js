// Measures `storyrun prove` on the history of public repositories. docs/scorecard.md has the method and the results.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { PROJECTS, RANGE_LENGTH } from './projects.js';
import { Replay, gitIn, timed } from './replay.js';
import { addedRanges, changedFiles, weaken } from './weaken.js';

const USAGE = `Usage: npm run scorecard:history -- --results DIR [--only honest|weak|stryker]... [--most N] [--parallel N] CLONE...
Each clone's folder is named one of: ${Object.keys(PROJECTS).join(', ')}. A commit with a result in DIR is not run again.`;

const { values: options, positionals: clones } = parseArgs({
  allowPositionals: true,
  options: {
    results: { type: 'string' },
    only: { type: 'string', multiple: true, default: ['honest', 'weak', 'stryker'] },
    most: { type: 'string', default: 'Infinity' },
    parallel: { type: 'string', default: '2' },
  },
});
if (!options.results || clones.length === 0 || !clones.every((clone) => basename(clone) in PROJECTS)) {
  console.error(USAGE);
  process.exit(2);
}

const fileOf = ({ kind, name, commit }) => join(options.results, `${kind}-${name}-${commit}.json`);
const resultOf = (job) =>
  existsSync(fileOf(job)) ? { ...job, ...JSON.parse(readFileSync(fileOf(job), 'utf8')) } : undefined;

const MEASURES = {
  async honest(replay) {
    const proof = await replay.prove();
    return { proof, suiteMs: (await replay.run(replay.config.test_command)).ms };
  },

  async weak(replay) {
    const weakened = await weaken(replay);
    if (!weakened.files) return weakened;
    replay.checkOut(replay.head, weakened.files);
    replay.git('commit', '--quiet', '--all', '--message', 'Weaken the tests');
    return { ...weakened, weak: await replay.prove('HEAD'), original: await replay.prove() };
  },

  async stryker(replay, job) {
    const { files } = resultOf({ ...job, kind: 'weak' }) ?? {};
    if (!files) return undefined;
    const settings = {
      testRunner: 'command',
      commandRunner: { command: replay.config.test_command },
      mutate: changedFiles(replay).flatMap((path) =>
        /^(index|lib\/\w+)\.js$/.test(path) ? addedRanges(replay, path) : [],
      ),
      reporters: ['json'],
      concurrency: 1,
    };
    replay.checkOut(replay.head, { ...files, 'stryker.conf.json': JSON.stringify(settings) });
    const { exitCode, stdout, stderr, ms } = await timed('stryker', ['run'], { cwd: replay.top, timeout: 240_000 });
    if (exitCode !== 0) throw new Error(`Stryker failed: ${stdout}${stderr}`);
    const mutants = Object.values(JSON.parse(replay.read('reports/mutation/mutation.json')).files).flatMap(
      (file) => file.mutants,
    );
    return { ms, tried: mutants.length, survived: mutants.filter(({ status }) => status === 'Survived') };
  },
};

function jobsOf(kind, clone) {
  const name = basename(clone);
  const { last, fixes, config } = PROJECTS[name];
  const range = () =>
    gitIn(clone, 'log', '--first-parent', `-${RANGE_LENGTH}`, '--abbrev=7', '--format=%h', last).split('\n');
  const isJavaScript = !/^(go|python) /.test(config.test_command);
  const commits =
    kind === 'honest' ? (last ? range() : []) : kind === 'weak' || isJavaScript ? (fixes?.split(' ') ?? []) : [];
  // Stryker has no sandbox, so the times compare only without one.
  const sandbox = kind === 'honest' ? {} : { sandbox: 'none' };
  return commits.map((commit, place) => ({
    kind,
    name,
    commit,
    place,
    clone: resolve(clone),
    config: { ...config, ...sandbox },
  }));
}

async function measure(job) {
  const replay = new Replay(job.clone, job.commit, job.config);
  try {
    const result = await MEASURES[job.kind](replay, job);
    if (result) writeFileSync(fileOf(job), JSON.stringify({ subject: replay.subject, ...result }, null, 2));
    console.error(`${job.kind} ${job.name} ${job.commit}`);
  } catch (error) {
    console.error(`${job.kind} ${job.name} ${job.commit} failed: ${error.message}`);
    process.exitCode = 1;
  } finally {
    replay.remove();
  }
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const groups = (results) =>
  [...new Set(results.map(({ name }) => name))].map((name) => [name, results.filter((one) => one.name === name)]);
function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return Number(((sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2).toFixed(1));
}

function showHonest(results) {
  const multiple = (some) => median(some.map(({ proof, suiteMs }) => proof.ms / suiteMs));
  const row = (all) => {
    const mutated = all.filter(({ proof }) => proof.mutants?.tried > 0);
    return {
      commits: all.length,
      red: all.filter(({ proof }) => proof.exitCode === 2).length,
      errors: all.filter(({ proof }) => proof.error !== undefined).length,
      'suite s': median(all.map(({ suiteMs }) => suiteMs / 1000)),
      'prove s': median(all.map(({ proof }) => proof.ms / 1000)),
      '× suite': multiple(all),
      'with mutants': mutated.length,
      'their × suite': multiple(mutated),
    };
  };
  console.table(Object.fromEntries([...groups(results), ['all', results]].map(([name, some]) => [name, row(some)])));
  for (const { name, commit, subject, proof } of results.filter(({ proof }) => proof.exitCode !== 0)) {
    const reds = proof.gates
      ?.filter(({ status }) => status === 'red')
      .flatMap(({ summary, evidence }) => [summary, ...evidence]);
    console.log([`${name} ${commit} ${subject}`, ...(reds ?? [proof.error])].join('\n  '));
  }
}

function showWeak(results, ofStryker) {
  const weakened = results.filter(({ files }) => files);
  const leaving = (some, side) => some.filter((one) => one[side].mutants?.survived.length > 0).length;
  const row = (some) => ({
    fixes: some.length,
    'still proven': some.filter(({ weak }) => weak.tests?.length > 0).length,
    'weakened, with a survivor': leaving(some, 'weak'),
    'unweakened, with a survivor': leaving(some, 'original'),
  });
  console.table(Object.fromEntries([...groups(weakened), ['all', weakened]].map(([name, some]) => [name, row(some)])));
  for (const { name, commit, why } of results) if (why) console.log(`Left out ${name} ${commit}: ${why}`);
  if (ofStryker.length === 0) return;

  const tool = (runs) => ({
    fixes: runs.length,
    'median s': median(runs.map(({ ms }) => ms / 1000)),
    'total s': Math.round(sum(runs.map(({ ms }) => ms / 1000))),
    mutants: sum(runs.map(({ tried }) => tried)),
    survivors: sum(runs.map(({ survived }) => survived.length)),
    'with a survivor': runs.filter(({ survived }) => survived.length > 0).length,
  });
  const ours = ofStryker
    .map((job) => resultOf({ ...job, kind: 'weak' }).weak)
    .map(({ ms, mutants }) => ({ ms, ...mutants }));
  console.table({ prove: tool(ours), Stryker: tool(ofStryker) });
}

mkdirSync(options.results, { recursive: true });
const jobs = (kind) => clones.flatMap((clone) => jobsOf(kind, clone));
for (const kind of Object.keys(MEASURES).filter((one) => options.only.includes(one))) {
  const waiting = jobs(kind).filter((job) => job.place < Number(options.most) && !resultOf(job));
  const work = async () => {
    while (waiting.length > 0) await measure(waiting.shift());
  };
  await Promise.all(Array.from({ length: Number(options.parallel) }, work));
}
const [honest, weak, ofStryker] = Object.keys(MEASURES).map((kind) => jobs(kind).flatMap((job) => resultOf(job) ?? []));
if (honest.length > 0) showHonest(honest);
if (weak.length > 0) showWeak(weak, ofStryker);
