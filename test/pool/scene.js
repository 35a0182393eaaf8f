// A bare remote, a person's clone of it, and machines with a home each. All are on the Temporal server that is given.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { holderOf } from '../../dist/engine/claims.js';
import { readProgress, supervisorOf } from '../../dist/platform/jobs/folder.js';
import { runningJobsUnder, stopJobsUnder } from '../../dist/platform/jobs/index.js';
import { isAlive, signalProcess } from '../../dist/platform/processes/processes.js';
import { SAMPLE_CONFIG, SAMPLE_FILES } from '../support/sample.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const STAGES = ['implementer', 'tester', 'verifier'];
export const idOf = (number) => `story-${String(number).padStart(3, '0')}`;

/** Config for a scene that is about the pool alone: two turns to a story, and no suite. */
export const SHORT = { pipeline: 'short', test_command: 'true', test_report: undefined };

const stageOf = (name, more) => ({
  name,
  prompt: `${name}.md`,
  effort: 'low',
  effort_reason: 'The agent is scripted.',
  tools: ['Read'],
  max_reruns: 1,
  ...more,
});
const SHORT_PIPELINE = {
  description: 'One turn writes, and one judges.',
  stages: [
    stageOf('implementer', { writes: ['source'], outputs: [{ file: 'summary.md', schema: 'text' }] }),
    stageOf('verifier', { outputs: [{ file: 'verdict.json', schema: 'verdict' }] }),
  ],
  routes: { implementation: { stage: 'implementer', when: 'The source is wrong.' } },
  gates: { change: { owner: 'implementer' }, scope: { owner: 'implementer' } },
};

export async function until(what, probe, timeoutMs = 180_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(100)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Timed out waiting for ${what}.`);
}

export function writeAll(root, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
}

/** Each story adds a module that imports those of its dependencies, so it passes only on top of them. */
function turnsOf(number, needs) {
  const imports = needs.map((need) => `import './part${need}.js';\n`).join('');
  const [source, test] = [`src/part${number}.js`, `test/part${number}.test.js`];
  const check = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { part } from '../${source}';

test('part ${number} gives its number', () => assert.equal(part(), ${number}));
`;
  return {
    implementer: {
      honest: false,
      write: { [source]: `${imports}export const part = () => ${number};\n` },
      outputs: { 'summary.md': `Part ${number} is written.\n` },
    },
    tester: {
      honest: false,
      write: { [test]: check },
      outputs: { 'tests.json': { covers: [{ criterion: 1, files: [test] }] } },
    },
    verifier: {},
  };
}

class Machine {
  constructor(scene, name, key) {
    this.scene = scene;
    this.name = name;
    this.dir = join(scene.folder, name);
    this.env = { ...scene.env, STORYRUN_HOME: this.dir, MACHINE: name, WORKER_SECRET: `only-on-${name}-7f3K9q` };
    fs.mkdirSync(this.dir);
    if (key) writeAll(this.dir, { 'pool.key': `${key}\n` });
  }

  /** Runs the CLI in the person's clone. */
  start(...args) {
    const options = { cwd: this.scene.root, env: this.env, stdio: ['ignore', 'pipe', 'pipe'] };
    const child = spawn(process.execPath, [here('../../bin/storyrun.js'), ...args], options);
    this.scene.children.push(child);
    const output = { stdout: '', stderr: '' };
    for (const name of Object.keys(output))
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    const done = new Promise((resolve) => child.on('close', resolve)).then((exitCode) => ({
      ...output,
      exitCode,
      json: args.includes('--json') && output.stdout ? JSON.parse(output.stdout) : undefined,
    }));
    return { output, done, child };
  }

  cli(...args) {
    return this.start(...args).done;
  }

  async serve(settings) {
    writeAll(this.dir, { 'pool.yaml': stringify({ name: this.name, repositories: [this.scene.remote], ...settings }) });
    const { exitCode, stderr } = await this.cli('up');
    if (exitCode !== 0) throw new Error(stderr);
    return this;
  }

  parts(roles = ['keeper', 'worker']) {
    return roles.map((role) => holderOf(this, role)).filter(Boolean);
  }

  async kill(victims) {
    for (const signal of ['SIGSTOP', 'SIGKILL']) for (const victim of victims) signalProcess(victim, signal);
    await until('their death', () => !victims.some(isAlive));
  }

  /** The engine, and then every job. */
  async die() {
    await this.kill(this.parts());
    const jobs = await runningJobsUnder(join(this.dir, 'runs'));
    await this.kill(jobs.flatMap((dir) => [supervisorOf(dir), readProgress(dir).command]).filter(Boolean));
  }
}

export class Scene {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'storyrun-pool-')));
  root = join(this.folder, 'parts');
  remote = join(this.folder, 'remote.git');
  agentDir = join(this.folder, 'agent');
  key = randomBytes(32).toString('hex');
  machines = [];
  children = [];
  #turns = {};

  /** `needs` has, for each story's number, the numbers of those that it depends on. */
  constructor(address, needs, config = {}) {
    const { folder, root, agentDir } = this;
    this.env = {
      PATH: process.env.PATH,
      HOME: folder,
      TMPDIR: folder,
      TEMPORAL_ADDRESS: address,
      GIT_CONFIG_NOSYSTEM: '1',
    };
    writeAll(folder, { '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' });
    const command = [process.execPath, here('../support/scripted-agent.js'), join(agentDir, 'script.json')];
    const settings = { ...SAMPLE_CONFIG, pipeline: 'quick', proof_budget_seconds: 0, ...config };
    writeAll(root, {
      ...SAMPLE_FILES,
      '.harness/pipelines/short.yaml': stringify(SHORT_PIPELINE),
      '.harness/config.yaml': stringify({ ...settings, agent: { driver: 'command', command } }),
    });
    for (const [number, others] of Object.entries(needs)) this.story(Number(number), others);

    this.git('init', '--quiet', '--bare', '--initial-branch=main', this.remote);
    this.onRemote('config', 'core.logAllRefUpdates', 'always');
    this.git('init', '--quiet', '--initial-branch=main');
    this.git('remote', 'add', 'origin', this.remote);
    this.commit('Add the project and its stories');
    this.git('push', '--quiet', 'origin', 'main');
  }

  story(number, needs = [], more = {}) {
    const id = idOf(number);
    const story = {
      story: { id, title: `Add part ${number}`, description: 'Each part knows its number.' },
      acceptance_criteria: [`part() gives ${number}`],
      ...(needs.length > 0 && { depends_on: needs.map(idOf) }),
      ...more,
    };
    writeAll(this.root, { [`.harness/stories/${id}.yaml`]: stringify(story) });
    for (const [stage, turn] of Object.entries(turnsOf(number, needs))) this.#turns[`${id}/${stage}`] = turn;
    this.script({});
  }

  /** Adds to the honest turns: `{'story-001/tester': [first call, second call]}`. Later calls are plainly honest. */
  script(changes) {
    this.changes = { ...this.changes, ...changes };
    const turns = Object.keys({ ...this.#turns, ...this.changes }).map((name) => [
      name,
      Array.from({ length: 8 }, (_, call) => ({
        ...this.#turns[name],
        shell: 'echo $MACHINE',
        ...this.changes[name]?.[call],
      })),
    ]);
    const script = { turns: Object.fromEntries(turns) };
    writeAll(this.agentDir, { 'next.json': JSON.stringify(script) });
    fs.renameSync(join(this.agentDir, 'next.json'), join(this.agentDir, 'script.json'));
  }

  release(name) {
    writeAll(this.agentDir, { [name]: '' });
  }

  machine(name, key = this.key) {
    const machine = new Machine(this, name, key);
    this.machines.push(machine);
    return machine;
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  onRemote(...args) {
    return this.git('--git-dir', this.remote, ...args);
  }

  commit(message) {
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message', message);
  }

  /** Each commit that the story's branch has had, oldest first, by the remote's own log. */
  pushesOf(id) {
    const log = join(this.remote, 'logs/refs/heads/story', id);
    if (!fs.existsSync(log)) return [];
    return fs
      .readFileSync(log, 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(' ')[1]);
  }

  leaseOf(id) {
    return this.onRemote('for-each-ref', '--format=%(refname)', `refs/storyrun/leases/*/${id}`);
  }

  /** The state in the story's latest checkpoint. */
  checkpoint(id) {
    const lease = this.leaseOf(id);
    return lease ? JSON.parse(JSON.parse(this.onRemote('show', `${lease}:checkpoint.json`)).body).state : undefined;
  }

  /** The agent's own log. `ended` is false for a turn that runs, or was killed. */
  calls(id, stage) {
    const file = join(this.agentDir, 'calls.jsonl');
    const lines = fs.existsSync(file)
      ? fs
          .readFileSync(file, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
    const nameOf = ({ id, stage, call }) => `${id} ${stage} ${call}`;
    const ended = new Set(lines.filter(({ event }) => event === 'ended').map(nameOf));
    return lines
      .filter((line) => line.event === 'started' && (!id || line.id === id) && (!stage || line.stage === stage))
      .map((line) => ({ ...line, machine: line.shell[0].stdout.trim(), ended: ended.has(nameOf(line)) }));
  }

  called(id, stage, nth = 1) {
    return until(`call ${nth} of the ${stage} of ${id}`, () => this.calls(id, stage)[nth - 1]);
  }

  async remove() {
    for (const child of this.children) child.kill('SIGKILL');
    for (const machine of this.machines) {
      await machine.kill(machine.parts());
      await stopJobsUnder(join(machine.dir, 'runs'));
    }
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
