// One story in a temporary project and home, with an embedded server of its own, and what can be seen of it from outside.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { stringify } from 'yaml';
import { holderOf } from '../../dist/engine/claims.js';
import { runningEngine } from '../../dist/engine/running.js';
import { packagePath } from '../../dist/platform/package.js';
import { identify, processTable } from '../../dist/platform/processes/processes.js';
import { shellQuote } from '../../dist/platform/text.js';
import { HONEST_WORK, SAMPLE_CONFIG, SAMPLE_FILES, sampleStory } from '../support/sample.js';

export const STORY = 'story-001';
const BRANCH = `story/${STORY}`;
/** Prints the process id of the supervisor of the job that runs it. */
const WHOSE_JOB = `env | sed -n 's/^STORYRUN_JOB_\\([0-9]*\\)_.*/\\1/p' | tr '\\n' ' '`;

const textOf = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const linesOf = (file) => textOf(file).split('\n').slice(0, -1);
const numbersIn = (text) => (text.match(/\d+/g) ?? []).map(Number);

function writeAll(root, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
}

export class Scene {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'storyrun-chaos-')));
  home = { dir: join(this.folder, 'home') };
  root = join(this.folder, 'slugs');
  stories = join(this.root, '.harness/stories');
  record = join(this.root, '.harness/runs', STORY);
  #state;

  constructor(serverBinary) {
    const { folder } = this;
    this.env = {
      PATH: process.env.PATH,
      HOME: folder,
      TMPDIR: folder,
      STORYRUN_HOME: this.home.dir,
      STORYRUN_TEMPORAL_BIN: serverBinary,
      GIT_CONFIG_NOSYSTEM: '1',
    };
    const script = join(folder, 'script.json');
    // The agent's last argument names its worktree, which no two agents may be in at once.
    const agent = [
      'sh',
      '-c',
      'exec "$@" "in-$STORYRUN_TREE_ID"',
      'sh',
      process.execPath,
      packagePath('test/support/scripted-agent.js'),
      script,
    ];
    const listAgents = `ps -A -ww -o pid= -o args= | grep '[s]cripted-agent' | grep -F ${shellQuote(script)}" in-$STORYRUN_TREE_ID" | cut -c1-8`;
    const turn = { shell: [WHOSE_JOB, listAgents], sleep: 1500 };
    const turns = {
      '*': turn,
      // The first call finds no capacity, and the verifier leaves an edit to be undone.
      tester: [{ ...turn, exit: 75, resetsIn: 3, cost: 0 }, ...Array(100).fill(turn)],
      verifier: { ...turn, write: { 'src/scribble.js': '' } },
    };
    const witness = `echo "$(git rev-parse 'HEAD^{tree}') $(${WHOSE_JOB})" >> ${shellQuote(join(folder, 'suites'))}`;
    // Whether a mutant gets the whole suite depends on measured times, so those runs are not counted.
    const isNoMutant = ['old.js', 'new.js']
      .map((name) => `[ "$(cat src/slug.js)" = "$(cat ${shellQuote(join(folder, name))})" ]`)
      .join(' || ');
    const config = {
      ...SAMPLE_CONFIG,
      test_command: `if ${isNoMutant}; then ${witness}; fi; sleep 1; ${SAMPLE_CONFIG.test_command}`,
      setup_command: 'mkdir -p node_modules && touch node_modules/ready',
      agent: { driver: 'command', command: agent },
      // An agent that dies alone costs its stage a re-run.
      stages: Object.fromEntries(STAGES.map((stage) => [stage, { max_reruns: 100 }])),
      throttle_seconds: 1,
    };
    writeAll(folder, {
      '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n',
      'old.js': SAMPLE_FILES['src/slug.js'],
      'new.js': HONEST_WORK.implementer['src/slug.js'],
      'script.json': JSON.stringify({ stories: this.stories, turns }),
    });
    writeAll(this.root, {
      ...SAMPLE_FILES,
      '.gitignore': 'junit.xml\nnode_modules\n',
      '.harness/config.yaml': stringify(config),
      [`.harness/stories/${STORY}.yaml`]: stringify(sampleStory(STORY)),
    });
    this.git('init', '--quiet', '--initial-branch=main');
    this.git('add', '--all');
    this.git('commit', '--quiet', '--message', 'Add slugs');
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  command(...args) {
    const log = fs.openSync(join(this.folder, 'cli.log'), 'a');
    const options = { cwd: this.root, env: this.env, stdio: ['ignore', log, log] };
    const child = spawn(process.execPath, [packagePath('bin/storyrun.js'), ...args], options);
    fs.closeSync(log);
    return child;
  }

  async runToExit(exitCode, ...args) {
    const [code] = await once(this.command(...args), 'exit');
    if (code !== exitCode) throw new Error(`storyrun ${args[0]} exited with ${code}; see ${this.folder}/cli.log.`);
  }

  state() {
    // While the snapshot is deleted, the last that was seen.
    return (this.#state = JSON.parse(textOf(join(this.record, 'state.json')) || 'null') ?? this.#state);
  }

  snapshotFile() {
    const state = this.state();
    return state && join(state.where.dir, 'state.json');
  }

  /** Whether the run's workflow has read the snapshot, and Temporal has stored that. */
  async hasHistory() {
    const address = runningEngine(this.home)?.address;
    const connection = address && Connection.lazy({ address });
    if (!connection) return false;
    const describe = () => new Client({ connection }).workflow.getHandle(this.state().workflowId).describe();
    const workflow = await connection.withDeadline(Date.now() + 2000, describe).catch(() => undefined);
    await connection.close();
    return workflow?.status.name === 'RUNNING' && Object.keys(workflow.memo ?? {}).some((key) => key !== 'version');
  }

  /** How many different things the run has begun. Outcomes are left out, since faults add to them. */
  milestones() {
    const messages = linesOf(join(this.record, 'events.jsonl')).map((line) => JSON.parse(line).message);
    return new Set(messages.filter((message) => !/^(The|Gate) /.test(message))).size;
  }

  /** When a worker last showed that it has the run in hand. */
  lastMoved() {
    const times = ['live.json', 'state.json'].map((name) =>
      fs.statSync(join(this.record, name), { throwIfNoEntry: false }),
    );
    return Math.max(...times.map((stats) => stats?.mtimeMs ?? 0));
  }

  holder(role) {
    return holderOf(this.home, role);
  }

  /** The supervisors of this home's jobs, each with its job's folder. */
  supervisors() {
    const start = `${process.execPath} ${packagePath('dist/supervisor.cjs')} `;
    const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=', '-o', 'args='], {
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    return rows.split('\n').flatMap((row) => {
      const [, pid, args = ''] = /^\s*(\d+) (.*)$/.exec(row) ?? [];
      const identity = args.startsWith(`${start}${this.home.dir}/`) && identify(Number(pid));
      return identity ? { ...identity, dir: args.slice(start.length) } : [];
    });
  }

  /** Every process that this story has led to, and no other: each but a supervisor has its HOME in our own folder. */
  processes() {
    const others = processTable.withEnv(`HOME=${this.folder}`).flatMap((pid) => identify(pid) ?? []);
    return [...this.supervisors(), ...others];
  }

  /** What the agents, the suites and git say happened. The engine's own account counts only for the status. */
  evidence() {
    const calls = linesOf(join(this.folder, 'calls.jsonl'))
      .map((line) => JSON.parse(line))
      .filter(({ event }) => event === 'started');
    const changed = this.git(
      'diff',
      '--name-only',
      'main',
      BRANCH,
      '--',
      '.',
      ':!.harness/history',
      ':!.harness/.npmignore',
    ).split('\n');
    return {
      turns: calls.map(({ stage, call, pid, prompt, shell: [job, agents] }) => ({
        key: keyOfTurn(stage, call, prompt),
        supervisors: numbersIn(job.stdout),
        pid,
        agents: numbersIn(agents.stdout),
      })),
      suites: linesOf(join(this.folder, 'suites')).map((line) => ({
        key: `suite on ${line.slice(0, 8)}`,
        supervisors: numbersIn(line.slice(line.indexOf(' '))),
      })),
      files: Object.fromEntries(changed.map((path) => [path, `${this.git('show', `${BRANCH}:${path}`)}\n`])),
      commits: Number(this.git('rev-list', '--count', `main..${BRANCH}`)),
      deliveries: this.git('reflog', 'show', BRANCH).split('\n').length,
      attempt: this.state().attempt,
      checkout: this.git('status', '--porcelain'),
    };
  }
}

/** The tester rightly has three turns, so each has a key of its own. */
function keyOfTurn(stage, call, prompt) {
  if (stage !== 'tester') return stage;
  if (call === 1) return 'tester without capacity';
  return prompt.includes('faults that your tests missed') ? 'tester on the survivors' : stage;
}

const STAGES = ['implementer', 'tester', 'documenter', 'inspector', 'verifier'];

/** What a story with no fault comes to. Its suite runs on the base and on the candidate. */
export const EXPECTED = { stages: STAGES, files: Object.assign({}, ...Object.values(HONEST_WORK)), suites: 2 };
