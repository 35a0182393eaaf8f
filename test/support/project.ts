// A temporary home, and projects in it that are driven through the built CLI and the scripted agent:
//
//   const home = useHome();
//   const project = home.project({ turns: { verifier: [failing('validation')] } });
//   const { exitCode, json } = await project.cli('run', 'story-001', '--json');
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { identify } from '../../src/platform/processes/processes.js';
import { invalidFieldIn } from '../../src/run/state/state.js';
import { SAMPLE_CONFIG, SAMPLE_FILES, sampleStory, testerFirst } from './sample.js';

export const BIN = fileURLToPath(new URL('../../bin/storyrun.js', import.meta.url));
export const SCRIPTED_AGENT = fileURLToPath(new URL('./scripted-agent.js', import.meta.url));

/** The turns of one attempt on the story pipeline. */
export const STAGES = ['implementer', 'tester', 'documenter', 'inspector', 'verifier'];

/** A project's files that replace the story pipeline with one whose stages all work one after another. */
export const ONE_AT_A_TIME = {
  '.harness/pipelines/story.yaml': readFileSync(new URL('../../pipelines/story.yaml', import.meta.url), 'utf8').replace(
    /^ +beside:.*\n/m,
    '',
  ),
};

// Repeats and mutants have tests of their own, and would double the time of every story here.
const WITHOUT_EXTRA_PROOF = process.env.JEST_WORKER_ID ? { proof_budget_seconds: 0 } : {};

/** scripted-agent.js says what each field does. */
export interface Turn {
  honest?: boolean;
  write?: Files;
  shell?: string | string[];
  say?: string;
  waitFor?: string;
  sleep?: number;
  outputs?: Record<string, unknown>;
  verdict?: Record<string, unknown>;
  blocked?: string;
  stderr?: string;
  kill?: string;
  cost?: number | null;
  resetsIn?: number;
  resetsAt?: string;
  exit?: number;
}
export type Turns = Record<string, Turn | Turn[]>;
type Files = Record<string, string | null>;
type Env = Record<string, string | undefined>;
type Values = Record<string, unknown>;

export interface Call {
  id: string;
  stage: string;
  /** Counts this stage's calls for this story, from 1. */
  call: number;
  attempt: number;
  pid: number;
  at: number;
  cwd: string;
  outputs: string;
  prompt: string;
  shell: { command: string; status: number; stdout: string; stderr: string }[];
  /** True when the agent ended by itself, and was not killed. */
  ended: boolean;
}

export interface ProjectOptions {
  /** These override the sample's config, files and story. `undefined` drops a key, and `null` a file. */
  config?: Values;
  files?: Files;
  story?: Values;
  /** More stories beside story-001, by id, each of which overrides the sample story. */
  stories?: Record<string, Values>;
  turns?: Turns;
}

/** A verifier's turn that fails the work. */
export const failing = (category = 'implementation', problem = 'The slug keeps its accent.'): Turn => ({
  verdict: { status: 'failed', category, issues: [{ location: 'src/slug.js', problem, required: 'It is fixed.' }] },
});
export const noCapacity = (resetsIn?: number): Turn => ({ exit: 75, resetsIn, cost: 0 });

export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 90_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(100)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Timed out waiting for ${what}.`);
}

export const isAlive = (pid: number) => identify(pid) !== undefined;

function startCli(args: string[], cwd: string, env: Env) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const closed = new Promise<number | null>((resolve) => child.on('close', resolve));
  const done = closed.then((exitCode) => ({
    ...output,
    exitCode,
    json: args.includes('--json') && output.stdout ? JSON.parse(output.stdout) : undefined,
  }));
  return { child, output, done };
}

const readLines = (file: string) =>
  existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    : [];

export class TestProject {
  readonly home: TestHome;
  readonly root: string;
  /** Holds the agent's script and its log, outside the repository. */
  readonly agentDir: string;
  /** The CLI's environment. A test may change it. */
  readonly env: Env;
  /** The config's `agent`. The engine counts each project's agent as a separate account. */
  readonly agent: { driver: 'command'; command: string[] };
  #config: Values = {};

  constructor(home: TestHome, options: ProjectOptions) {
    const folder = mkdtempSync(join(home.folder, 'project-'));
    this.home = home;
    this.root = join(folder, 'slugs');
    this.agentDir = join(folder, 'agent');
    this.env = { ...home.env };
    this.agent = { driver: 'command', command: [process.execPath, SCRIPTED_AGENT, join(this.agentDir, 'script.json')] };
    mkdirSync(this.agentDir);
    this.script(options.turns ?? {});
    this.configure({ ...SAMPLE_CONFIG, ...WITHOUT_EXTRA_PROOF, agent: this.agent, ...options.config });
    for (const [id, story] of Object.entries({ 'story-001': options.story, ...options.stories })) this.story(id, story);
    this.write({ ...SAMPLE_FILES, ...options.files });
    this.git('init', '--quiet', '--initial-branch=main');
    this.commit('Add slugs');
  }

  /** Runs the built CLI to its end. `json` is the parsed stdout of a command with --json. */
  cli(...args: string[]) {
    return this.start(...args).done;
  }

  /** Starts the built CLI: `output` grows, and `done` is what `cli` gives. */
  start(...args: string[]) {
    const started = startCli(args, this.root, this.env);
    this.home.children.push(started.child);
    return started;
  }

  git(...args: string[]) {
    return execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  write(files: Files, root = this.root) {
    for (const [name, content] of Object.entries(files)) {
      const path = join(root, name);
      mkdirSync(dirname(path), { recursive: true });
      if (content === null) rmSync(path, { recursive: true, force: true });
      else writeFileSync(path, content);
    }
  }

  commit(message: string, files: Files = {}) {
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** Changes keys of the config, without committing. */
  configure(values: Values) {
    this.#config = { ...this.#config, ...values };
    this.write({ '.harness/config.yaml': stringify(this.#config) });
  }

  /** Writes a story over the sample one, without committing. */
  story(id: string, values: Values = {}) {
    this.write({ [`.harness/stories/${id}.yaml`]: stringify({ ...sampleStory(id), ...values }) });
  }

  /** Replaces the agent's script. Calls go on being counted. */
  script(turns: Turns) {
    this.write({ 'script.json': JSON.stringify({ turns }) }, this.agentDir);
  }

  /** Lets a turn with this `waitFor` go on. */
  release(name: string) {
    this.write({ [name]: '' }, this.agentDir);
  }

  calls(stage?: string): Call[] {
    const lines = readLines(join(this.agentDir, 'calls.jsonl'));
    const ended = new Set(lines.filter(({ event }) => event === 'ended').map(({ pid }) => pid));
    return lines
      .filter((line) => line.event === 'started' && (!stage || line.stage === stage))
      .map((line) => ({ ...line, ended: ended.has(line.pid) }));
  }

  /** The stages that were called, in order, with the tester before the documenter that races it. */
  stages() {
    return testerFirst(this.calls().map(({ stage }) => stage));
  }

  /** Waits until a stage's nth call has written its files. */
  called(stage: string, nth = 1) {
    return until(`call ${nth} of the ${stage}`, () => this.calls(stage)[nth - 1]) as Promise<Call>;
  }

  record(id = 'story-001') {
    return join(this.root, '.harness/runs', id);
  }

  /** The record's copy of the run's state; undefined before the run. */
  state(id = 'story-001') {
    const file = join(this.record(id), 'state.json');
    const state = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
    // A state that a real run reaches has to be one that a workflow may start from.
    if (state && invalidFieldIn(state))
      throw new Error(`The state's ${invalidFieldIn(state)} does not fit its schema.`);
    return state;
  }

  events(id = 'story-001'): { event: string; message: string; time: string; stage?: string }[] {
    return readLines(join(this.record(id), 'events.jsonl'));
  }
}

export class TestHome {
  /** Holds the home, an empty HOME and the projects. */
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-')));
  /** STORYRUN_HOME. */
  readonly dir = join(this.folder, 'home');
  readonly env: Env;
  readonly children: ReturnType<typeof spawn>[] = [];

  /** It uses the tests' shared server. With `{TEMPORAL_ADDRESS: undefined}` it gets an embedded one of its own. */
  constructor(env: Env = {}) {
    const HOME = join(this.folder, 'user');
    mkdirSync(HOME);
    writeFileSync(join(HOME, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
    const {
      PATH,
      STORYRUN_TEST_TEMPORAL_BIN: STORYRUN_TEMPORAL_BIN,
      STORYRUN_TEST_ADDRESS: TEMPORAL_ADDRESS,
    } = process.env;
    const own = { HOME, STORYRUN_HOME: this.dir, GIT_CONFIG_NOSYSTEM: '1' };
    this.env = { PATH, STORYRUN_TEMPORAL_BIN, TEMPORAL_ADDRESS, ...own, ...env };
  }

  project(options: ProjectOptions = {}) {
    return new TestProject(this, options);
  }

  /** Ends the commands, the engine and the jobs that were started here, and removes every file. */
  async remove() {
    for (const child of this.children) child.kill('SIGKILL');
    await startCli(['down'], this.folder, this.env).done;
    const { stopJobsUnder } = await import('../../src/platform/jobs/index.js');
    await stopJobsUnder(join(this.dir, 'runs'));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** One home, and so one worker, for a test file. */
export function useHome(env: Env = {}) {
  const home = new TestHome(env);
  afterAll(() => home.remove(), 60_000);
  return home;
}
