// Replays one real commit in a scratch clone, with a config added on both sides of it.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa, execaSync } from 'execa';

const BIN = fileURLToPath(new URL('../../../bin/storyrun.js', import.meta.url));
const PROVE_MS = 900_000;
const COMMAND_MS = 60_000;
const IDENTITY = ['-c', 'user.name=Scorecard', '-c', 'user.email=scorecard@example.com', '-c', 'commit.gpgSign=false'];

export const gitIn = (cwd, ...args) => execaSync('git', [...IDENTITY, ...args], { cwd }).stdout;

export async function timed(program, args, options) {
  const start = performance.now();
  const ended = await execa(program, args, { reject: false, stdin: 'ignore', timeout: COMMAND_MS, ...options });
  return { ...ended, ms: Math.round(performance.now() - start) };
}

export class Replay {
  constructor(clone, commit, config) {
    this.dir = mkdtempSync(join(tmpdir(), 'storyrun-history-'));
    this.top = join(this.dir, 'project');
    this.config = config;
    gitIn(this.dir, 'clone', '--quiet', '--shared', '--no-checkout', clone, this.top);
    this.subject = this.git('log', '-1', '--format=%s', commit);
    this.git('checkout', '--quiet', '--detach', `${commit}^`);
    this.base = this.commitWithConfig();
    this.git('read-tree', '--reset', '-u', commit);
    this.head = this.commitWithConfig();
  }

  git(...args) {
    return gitIn(this.top, ...args);
  }

  commitWithConfig() {
    mkdirSync(join(this.top, '.harness'), { recursive: true });
    this.write({ '.harness/config.yaml': JSON.stringify(this.config) });
    this.git('add', '--force', '.harness');
    this.git('commit', '--quiet', '--allow-empty', '--message', 'Replay');
    return this.git('rev-parse', 'HEAD');
  }

  read(path) {
    return readFileSync(join(this.top, path), 'utf8');
  }

  write(files) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(join(this.top, path, '..'), { recursive: true });
      writeFileSync(join(this.top, path), text);
    }
  }

  /** Makes the checkout hold `commit`, with `files` written over it. */
  checkOut(commit, files = {}) {
    this.git('checkout', '--quiet', '--force', '--detach', commit);
    this.git('clean', '-qfdx');
    this.write(files);
  }

  run(command) {
    return timed('sh', ['-c', command], { cwd: this.top, env: { ...this.config.env, PYTHONDONTWRITEBYTECODE: '1' } });
  }

  async prove(head = this.head) {
    const { exitCode, stdout, stderr, ms } = await timed(
      process.execPath,
      [BIN, 'prove', `${this.base}..${head}`, '--json'],
      {
        cwd: this.top,
        env: { STORYRUN_HOME: join(this.dir, 'home') },
        timeout: PROVE_MS,
        forceKillAfterDelay: 20_000,
      },
    );
    return { exitCode, ms, ...(stdout ? JSON.parse(stdout) : { error: stderr.slice(-3000) }) };
  }

  remove() {
    rmSync(this.dir, { recursive: true, force: true });
  }
}
