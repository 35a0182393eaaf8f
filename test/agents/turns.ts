import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TurnRequest } from '../../src/agents/drivers/driver.js';
import { driverFor } from '../../src/agents/drivers/index.js';
import { awaitJob, jobFiles, startJob, stopJobsUnder } from '../../src/platform/jobs/index.js';
import type { JobSpec } from '../../src/platform/jobs/job.js';
import { acpAgent } from '../support/acp-agents.js';
import { claudeEnv } from '../support/claude.js';
import { codexEnv, startCodexServer } from '../support/codex.js';
import { startModelServer } from '../support/model-server.js';

const cleanups: (() => Promise<void>)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0)) await cleanup();
});

export function write(path: string, content: string | object, mode?: number): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode });
  return path;
}

/** Temporary folders, and a way to take a turn in them as the engine does: as a job, read by the driver. */
export function workplace(defaults: (home: string) => Pick<TurnRequest, 'agent' | 'env'> & Partial<TurnRequest>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-agents-')));
  const [home, tree, outputs] = ['home', 'tree', "the turn's outputs"].map((name) => join(root, name));
  for (const folder of [home, tree, outputs]) mkdirSync(folder);
  const given = defaults(home);
  cleanups.push(async () => {
    await stopJobsUnder(root);
    rmSync(root, { recursive: true, force: true });
  });

  async function start(changes: Partial<TurnRequest> & { prompt?: string; job?: Partial<JobSpec> } = {}) {
    const request: TurnRequest = {
      model: 'sonnet',
      ...given,
      effort: 'high',
      tools: ['Bash', 'Read', 'Write', 'Edit', 'Glob', 'Grep'],
      top: tree,
      commandTimeoutMs: 3_600_000,
      writable: [outputs],
      conversation: { id: randomUUID(), resume: false, countedUsd: 0 },
      maxCostUsd: undefined,
      hooks: { guard: ['true'], turnEnd: ['true'] },
      ...changes,
    };
    const driver = driverFor(request.agent);
    const dir = join(root, `${randomUUID()}.job`);
    const stdinFile = write(`${dir}.prompt`, changes.prompt ?? 'Do the task.');
    const spec = { ...driver.command(request), cwd: tree, stdinFile, timeoutMs: 100_000, ...changes.job };
    await startJob(dir, spec);
    const { stdoutFile, stderrFile } = jobFiles(dir);

    async function finish() {
      const job = await awaitJob(dir);
      const reader = driver.reader(request.conversation);
      const stdout = readFileSync(stdoutFile, 'utf8');
      const events = stdout.split('\n').flatMap((line) => reader.read(line));
      const report = reader.conclude(job, readFileSync(stderrFile, 'utf8'), Date.now());
      return { ...report, events, reader, job, spec, stdout };
    }
    return { dir, stdoutFile, finish };
  }

  const turn = async (changes?: Parameters<typeof start>[0]) => (await start(changes)).finish();
  return { root, home, tree, outputs, env: given.env, start, turn };
}

/** A workplace whose agent is the real Claude Code, on a scripted model. */
export async function claudeWorkplace(
  script: Parameters<typeof startModelServer>[0],
  login?: Parameters<typeof claudeEnv>[0]['login'],
) {
  const { url, requests, close } = await startModelServer(script);
  const place = workplace((home) => ({ agent: { driver: 'claude' }, env: claudeEnv({ url, home, login }) }));
  cleanups.push(close);
  return { ...place, requests };
}

/** The same for the real Codex. Its tree is a repository, since only there does Codex look for a project's config. */
export async function codexWorkplace(
  script: Parameters<typeof startCodexServer>[0],
  options: Omit<Parameters<typeof codexEnv>[0], 'url' | 'home'> = {},
) {
  const server = await startCodexServer(script);
  const place = workplace((home) => ({
    agent: { driver: 'codex' },
    model: undefined,
    env: codexEnv({ url: server.url, home, ...options }),
  }));
  execFileSync('git', ['init', '--quiet', place.tree]);
  cleanups.push(server.close);
  return { ...server, ...place };
}

/** The same for a real agent on the `acp` driver. */
export async function acpWorkplace(real: Parameters<typeof acpAgent>[0], script: Parameters<typeof acpAgent>[1]) {
  const { agent, setUp, close, requests } = await acpAgent(real, script);
  const place = workplace((home) => ({ agent, model: undefined, env: setUp(home) }));
  execFileSync('git', ['init', '--quiet', place.tree]);
  cleanups.push(close);
  return { ...place, agent, requests };
}
