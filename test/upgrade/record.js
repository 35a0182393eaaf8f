// Records what a release stores: node test/upgrade/record.js BUILT_RELEASE [runs|deliveries|pool]
// Run it once for each release, and keep the recordings of the earlier ones.
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir, hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { provideServerBinary } from '../../dist/engine/binary.js';
import { holderOf } from '../../dist/engine/claims.js';
import { progressOn } from '../../dist/engine/progress.js';
import { readProgress, supervisorOf } from '../../dist/platform/jobs/folder.js';
import { runningJobsUnder } from '../../dist/platform/jobs/index.js';
import { isAlive, signalProcess } from '../../dist/platform/processes/processes.js';
import { SAMPLE_CONFIG, SAMPLE_FILES, sampleStory } from '../support/sample.js';
import { saveRecording } from './recording.js';
import { REMOTE_URL, Scene, until } from './scene.js';

if (!process.argv[2]) throw new Error('Give the folder of a built release.');
const release = resolve(process.argv[2]);
const { version } = JSON.parse(readFileSync(join(release, 'package.json'), 'utf8'));
const temporal = (await provideServerBinary(process.env, progressOn(process.stderr))).path;

const finding = {
  about: 'surroundings',
  title: 'An empty title gives an empty slug',
  body: 'It should be refused.',
  paths: ['src/slug.js'],
  ...{ category: 'robustness', severity: 1, confidence: 'high' },
};
const findsOne = { outputs: { 'findings.json': { findings: [finding] } } };

function configure(scene, more) {
  const agent = { driver: 'command', command: ['scripted-agent'] };
  const config = { ...SAMPLE_CONFIG, sandbox: undefined, proof_budget_seconds: 0, agent, ...more };
  scene.write({ '.harness/config.yaml': stringify(config) }, scene.root);
}

function makeProject(scene, ids, config) {
  const stories = ids.map((id) => [`.harness/stories/${id}.yaml`, stringify(sampleStory(id))]);
  scene.write({ ...SAMPLE_FILES, ...Object.fromEntries(stories) }, scene.root);
  configure(scene, config);
  scene.git('init', '--quiet', '--initial-branch=main');
  scene.git('add', '--all');
  scene.git('commit', '--quiet', '--message', 'Add slugs');
}

function addRemote(scene) {
  scene.git('init', '--quiet', '--bare', '--initial-branch=main', scene.remote);
  scene.git('remote', 'add', 'origin', REMOTE_URL);
  scene.git('push', '--quiet', 'origin', 'main');
}

const called = (scene, id, stage) => until(`the ${stage} of ${id}`, () => scene.stages(id).includes(stage));
const reaches = (scene, id, status) =>
  until(`${id} to be ${status}`, async () => (await scene.json('status', id)).status === status);

/** Kills the engine and every job at once. `down` then keeps a look at the runs from starting the engine again. */
async function cutPower(scene) {
  const engine = ['keeper', 'worker', 'server'].map((role) => holderOf({ dir: scene.home }, role));
  const jobs = await runningJobsUnder(join(scene.home, 'runs'));
  const victims = [...engine, ...jobs.flatMap((dir) => [supervisorOf(dir), readProgress(dir).command])].filter(Boolean);
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const victim of victims) signalProcess(victim, signal);
  await until('the processes to end', () => !victims.some(isAlive));
  await scene.exits(0, 'down');
}

/** A run in each status. Each story's id says where it stands. */
async function runs(scene) {
  const ids = ['completed', 'escalated', 'cancelled', 'paused', 'killed', 'capacity', 'queued'];
  makeProject(scene, ids, { max_parallel_stories: 2 });
  const issues = [{ location: 'docs/architecture.md', problem: 'It names no accent.', required: 'It names one.' }];
  const sprints = [{ title: 'Greet', criteria: ['It greets'] }];
  const spec = { title: 'A greeter', description: 'It greets.', sprints, data_flow: 'A name in, a greeting out.' };
  scene.script({
    'completed/inspector': [findsOne],
    'completed/verifier': [{ verdict: { status: 'failed', category: 'documentation', issues } }],
    'completed/documenter': [{}, { write: { 'docs/architecture.md': '# Slugs\n\n`slug` makes é an e.\n' } }],
    'escalated/documenter': { honest: false, blocked: 'The story does not say which document to change.' },
    'quick-001/tester': { honest: false, blocked: 'The story does not say which accents.' },
    'cancelled/documenter': { waitFor: 'never' },
    'paused/tester': { waitFor: 'pause-sent' },
    'killed/tester': { write: { 'test/half-done.txt': 'Written before the kill.\n' }, waitFor: 'never' },
    'capacity/tester': { waitFor: 'other-at-work', exit: 75, resetsIn: 120, cost: 0 },
    planner: { outputs: { 'spec.json': { ...spec, components: ['A script'], edge_cases: ['No name'] } } },
  });
  await scene.exits(0, 'run', 'completed');
  await scene.exits(2, 'run', 'escalated');
  await scene.exits(2, 'run', '-m', 'slug("Café") is "cafe"');
  await scene.exits(2, 'build', 'Greet people');
  await scene.exits(0, 'run', 'cancelled', '--detach');
  await called(scene, 'cancelled', 'documenter');
  await scene.exits(0, 'cancel', 'cancelled');
  await scene.exits(0, 'run', 'paused', '--detach');
  await called(scene, 'paused', 'tester');
  await scene.exits(0, 'pause', 'paused');
  scene.release('pause-sent');
  await reaches(scene, 'paused', 'paused');
  await scene.exits(0, 'steer', 'paused', 'Keep the document short.');
  await scene.exits(0, 'run', 'killed', 'capacity', 'queued', '--max-cost', '50', '--detach');
  await called(scene, 'killed', 'tester');
  scene.release('other-at-work');
  await reaches(scene, 'capacity', 'paused');
  await cutPower(scene);
  const perRun = [...ids, 'quick-001', 'build-001'].map((id) => ['logs', id, '--json']);
  const reports = [
    ['report', 'completed'],
    ['report', 'completed', '--json'],
  ];
  const diffs = ['completed', 'cancelled', 'killed'].map((id) => ['diff', id]);
  const lists = ['status', 'digest', 'stats', 'briefs'].map((command) => [command, '--json']);
  return { questions: [...lists, ...reports, ...diffs, ...perRun] };
}

/** A story that completed while GitHub and the webhook were down, and two schedules. */
async function deliveries(scene) {
  const asked = [];
  const server = createServer((request, response) => (asked.push(request.url), response.writeHead(503).end()));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  Object.assign(scene.env, { GH_ENTERPRISE_TOKEN: 'dummy-token', WEBHOOK_URL: `${url}/webhook` });
  makeProject(scene, ['delivered', 'scheduled']);
  addRemote(scene);
  // Not committed, since a placeholder cannot be filled inside a commit.
  configure(scene, {
    tracker: 'github',
    github: { repository: 'acme/shop', api_url: url },
    pull_request: true,
    notify: { on: ['completed'], webhook: '${WEBHOOK_URL}' },
  });
  scene.script({ 'delivered/inspector': findsOne });
  await scene.exits(0, 'run', 'delivered');
  await until('a failed pull request', async () => (await scene.json('status', 'delivered')).pull_request?.problem);
  await until('a failed brief', async () => (await scene.json('briefs'))[0]?.problem);
  await until('a failed notice', () => asked.includes('/webhook'));
  await scene.exits(0, 'run', 'scheduled', '--at', '2m');
  await scene.exits(0, 'schedule', 'add', 'sync', '--at', '6am', '--days', 'sun');
  await cutPower(scene);
  return {
    questions: [
      ['briefs', '--json'],
      ['status', 'delivered', '--json'],
      ['schedule', 'list', '--json'],
    ],
    more: { webhook: `${url}/webhook`, github: url },
  };
}

/** A remote with the checkpoint of a story whose worker was lost in the tester's turn. */
async function pool(scene) {
  makeProject(scene, ['pooled']);
  addRemote(scene);
  scene.script({ tester: { waitFor: 'never' } });
  const settings = stringify({ name: 'builder-1', repositories: [REMOTE_URL] });
  scene.write({ 'pool.key': `${'dummy-key-'.repeat(4)}\n`, 'pool.yaml': settings }, scene.home);
  await scene.joinCluster();
  await scene.exits(0, 'up');
  await scene.exits(0, 'run', '--pool', 'pooled', '--detach');
  await called(scene, 'pooled', 'tester');
  await cutPower(scene);
  for (const name of ['runs', 'pool', 'results']) rmSync(join(scene.home, name), { recursive: true, force: true });
  return { questions: [] };
}

for (const [name, play] of Object.entries({ runs, deliveries, pool })) {
  if (process.argv[3] && process.argv[3] !== name) continue;
  const scene = new Scene(temporal, release);
  try {
    const { questions, more } = await play(scene);
    const answers = [];
    for (const args of questions) answers.push([args, (await scene.exits(0, ...args)).stdout]);
    const text = saveRecording(`${version}-${name}`, scene, answers, more);
    const left = [`${homedir()}/`, `"${hostname()}"`, process.cwd()].find((value) => text.includes(value));
    if (left) throw new Error(`The recording of ${name} holds ${left}. Give it a placeholder.`);
    console.log(`Recorded ${name}.`);
  } finally {
    await scene.remove();
  }
}
