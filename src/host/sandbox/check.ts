import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Config } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { DEFAULT_IMAGE, sandboxOf, type SandboxSettings } from '../../core/sandbox/settings.js';
import { oneLine, printable } from '../../core/text.js';
import { homeDir } from '../home.js';
import type { Env } from '../jobs/job.js';
import { throughLauncher } from './enclosure.js';

const START_MS = 120_000;

function cureFor({ kind, image = DEFAULT_IMAGE }: SandboxSettings, said: string): string {
  if (said.includes('is not on PATH'))
    return `Install ${kind}, as with \`sudo apt install ${kind.replace('docker', 'docker.io')}\`.`;
  if (kind === 'bubblewrap')
    return 'Let bwrap make user namespaces: on Ubuntu, with an AppArmor profile; in a container, with its security options.';
  if (/no such image|image not known|unable to find image/i.test(said)) return `Run \`${kind} pull ${image}\`.`;
  if (said.includes('Unix socket'))
    return `Run storyrun on the Linux machine where ${kind} runs its containers, or use Docker Desktop 4.86 or later.`;
  return `See that \`${kind} run --rm ${image} sh -c 'node -v && git version'\` works for you.`;
}

/** What a trial would not show there, or not explain. */
function refuseOffLinux({ kind, image }: SandboxSettings): void {
  if (image) return;
  const why =
    kind === 'bubblewrap'
      ? 'bubblewrap needs Linux.'
      : "The sandbox's default image borrows this machine's agent, which is no Linux program.";
  throw new UserError(why, {
    next: 'In .harness/config.yaml, set `sandbox: { kind: docker, image: NAME }` to an image with Node, git and the agent.',
  });
}

/** Starts the sandbox that the config asks for, if any, and throws a UserError if it does not work. */
export async function checkSandbox(
  config: Config,
  shell: Env,
  checkout: string,
  platform: NodeJS.Platform = process.platform,
): Promise<SandboxSettings | undefined> {
  const settings = sandboxOf(config);
  if (!settings) return undefined;
  if (platform !== 'linux') refuseOffLinux(settings);
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'storyrun-probe-')));
  try {
    const cwd = join(dir, 'tree');
    const places = { engineHome: homeDir(shell), checkout, home: join(dir, 'home'), writable: [cwd], readable: [] };
    const { argv, env } = throughLauncher({
      argv: ['/bin/sh', '-c', 'git version > probe'],
      cwd,
      env: shell,
      timeoutMs: START_MS,
      sandbox: { settings, shell, ...places, standIns: {}, variables: [], hosts: [] },
    });
    const options = { env, extendEnv: false, cwd: '/', stdin: 'ignore', reject: false, timeout: START_MS } as const;
    const { failed, stderr } = await execa(argv[0] ?? '', argv.slice(1), options);
    if (!failed) return settings;
    const said = oneLine(printable(stderr.replace('The sandbox did not start: ', '')), 600) || 'it did not answer.';
    throw new UserError(`The ${settings.kind} sandbox cannot start: ${said}`, {
      next: `${cureFor(settings, said)} Nothing runs without it while .harness/config.yaml has \`sandbox\`.`,
    });
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
