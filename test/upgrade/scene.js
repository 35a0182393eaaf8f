// One folder with a home, a project and a scripted agent. The recorder fills it through a release, and a test fills it
// from the recording and goes on with today's code. It imports nothing of the product, so it can drive any version.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The pool names a repository by its address, so that must be the same everywhere. Git maps it to `remote.git`. */
export const REMOTE_URL = 'https://git.invalid/acme/shop.git';

export async function until(what, probe, timeoutMs = 200_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(200)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Timed out waiting for ${what}.`);
}

export class Scene {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'storyrun-upgrade-')));
  home = join(this.folder, 'home');
  root = join(this.folder, 'slugs');
  remote = join(this.folder, 'remote.git');
  /** Random, as a real home's is, so that two copies of one recording share no task queue or workflow. */
  identity = randomBytes(6).toString('hex');

  /** `temporal` is the server's binary, and `product` the folder of a built storyrun. */
  constructor(temporal, product = here('../..')) {
    this.bin = join(product, 'bin/storyrun.js');
    this.env = {
      PATH: `${join(this.folder, 'bin')}:${process.env.PATH}`,
      HOME: join(this.folder, 'user'),
      TMPDIR: join(this.folder, 'tmp'),
      STORYRUN_HOME: this.home,
      STORYRUN_TEMPORAL_BIN: temporal,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ALLOW_PROTOCOL: 'file',
    };
    const agent = [process.execPath, here('../support/scripted-agent.js'), join(this.folder, 'agent/script.json')];
    this.write({
      'bin/scripted-agent': `#!/bin/sh\nexec ${agent.map((word) => `'${word}'`).join(' ')}\n`,
      'user/.gitconfig': `[user]\nname = Test\nemail = test@example.com\n[url "${this.remote}"]\ninsteadOf = ${REMOTE_URL}\n`,
    });
    fs.chmodSync(join(this.folder, 'bin/scripted-agent'), 0o755);
    for (const dir of [this.home, this.root, this.env.TMPDIR]) fs.mkdirSync(dir, { mode: 0o700 });
    fs.symlinkSync(this.identity, join(this.home, 'identity'));
    this.script({});
  }

  write(files, root = this.folder) {
    for (const [name, text] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(root, name)), { recursive: true });
      fs.writeFileSync(join(root, name), text);
    }
  }

  /** See scripted-agent.js. */
  script(turns) {
    this.write({ 'agent/script.json': JSON.stringify({ turns }) });
  }

  /** Lets a turn with this `waitFor` go on. */
  release(name) {
    this.write({ [`agent/${name}`]: '' });
  }

  /** The turns that the agent has been given in this folder, for one run. */
  calls(id) {
    const file = join(this.folder, 'agent/calls.jsonl');
    const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((call) => call.event === 'started' && call.id === id);
  }

  stages(id) {
    return this.calls(id).map(({ stage }) => stage);
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  /** Runs the CLI in the project. `json` is the parsed stdout of a command with --json. */
  async cli(...args) {
    const options = { cwd: this.root, env: this.env, stdio: ['ignore', 'pipe', 'pipe'], timeout: 600_000 };
    const child = spawn(process.execPath, [this.bin, ...args], options);
    const output = { stdout: '', stderr: '' };
    for (const name of Object.keys(output))
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    const exitCode = await new Promise((resolve) => child.on('close', resolve));
    const json = args.includes('--json') && output.stdout ? JSON.parse(output.stdout) : undefined;
    return { ...output, exitCode, json };
  }

  /** Like `cli`, and throws what the command printed unless it exits with this code. */
  async exits(code, ...args) {
    const result = await this.cli(...args);
    if (result.exitCode === code) return result;
    throw new Error(`storyrun ${args.join(' ')} exited with ${result.exitCode}:\n${result.stderr}${result.stdout}`);
  }

  async json(...args) {
    return (await this.exits(0, ...args, '--json')).json;
  }

  /** The pool needs a cluster. The embedded server of another home serves as one. */
  async joinCluster() {
    this.cluster = new Scene(this.env.STORYRUN_TEMPORAL_BIN, dirname(dirname(this.bin)));
    this.env.TEMPORAL_ADDRESS = (await this.cluster.json('up')).address;
  }

  /** An agent that still waits ends by itself once its folder is gone. */
  async remove() {
    await this.cli('down');
    await this.cluster?.remove();
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
