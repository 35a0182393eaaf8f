import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { homeDir } from '../home.js';
import type { JobSpec } from '../jobs/job.js';
import type { Env } from '../processes/variables.js';
import { oneLine, printable } from '../text.js';
import { throughLauncher } from './job.js';
import type { SandboxSettings } from './settings.js';
import type { SandboxSpec } from './spec.js';

const TIMEOUT_MS = 120_000;

/** Runs one short command in a sandbox with an empty tree. `complete` gives the job its command. */
export async function probe(
  settings: SandboxSettings,
  shell: Env,
  checkout: string,
  complete: (job: JobSpec & { sandbox: SandboxSpec }, dir: string) => Promise<JobSpec>,
): Promise<{ failed: boolean; stdout: string; said: string }> {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'storyrun-probe-')));
  try {
    const cwd = join(dir, 'tree');
    const places = { engineHome: homeDir(shell), checkout, home: join(dir, 'home'), writable: [cwd], readable: [] };
    const sandbox = { settings, shell, ...places, variables: [], hosts: [] };
    const { argv, env } = throughLauncher(
      await complete({ argv: [], cwd, env: shell, timeoutMs: TIMEOUT_MS, sandbox }, dir),
    );
    const options = { env, extendEnv: false, cwd: '/', stdin: 'ignore', reject: false, timeout: TIMEOUT_MS } as const;
    const { failed, stdout, stderr } = await execa(argv[0] ?? '', argv.slice(1), options);
    const said = oneLine(printable((stderr || stdout).replace('The sandbox did not start: ', '')), 600);
    return { failed, stdout, said: said || 'it did not answer.' };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
