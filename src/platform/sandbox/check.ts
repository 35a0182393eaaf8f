// The sandbox tests itself before it is used.
import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../errors.js';
import { homeDir } from '../home.js';
import type { Env } from '../processes/variables.js';
import { provideBubblewrap } from './bubblewrap.js';
import { isUnder } from './mounts.js';
import { probe } from './probe.js';
import { DEFAULT_IMAGE } from './containers.js';
import { sandboxOf, type SandboxSettings, type WithSandbox } from './settings.js';
import { homePath } from './view.js';

export const WITHOUT_SANDBOX =
  'To run with no sandbox, so that agents have your rights, write `sandbox: none` in .harness/config.yaml.';

/** Writes the tree, runs git, and prints whatever it can read of its arguments. */
const SELF_TEST = 'git version > probe && test -s probe || exit 1; cat "$@" < /dev/null 2> /dev/null; exit 0';

function adviceFor({ kind, image = DEFAULT_IMAGE }: SandboxSettings, said: string): string {
  if (kind === 'seatbelt')
    return 'Seatbelt cannot start inside another sandbox, so run storyrun from a plain terminal. Or use `sandbox: { kind: docker, image: NAME }`.';
  if (said.includes('is not on PATH'))
    return `Install ${kind}, as with \`sudo apt install ${kind.replace('docker', 'docker.io')}\`.`;
  if (kind === 'bubblewrap')
    return 'Let bwrap make user namespaces: on Ubuntu 24.04 and later with an AppArmor profile, and in a container with its security options. docs/security.md has both.';
  if (/no such image|image not known|unable to find image/i.test(said)) return `Run \`${kind} pull ${image}\`.`;
  if (said.includes('Unix socket'))
    return `Run storyrun on the Linux machine where ${kind} runs its containers, or use Docker Desktop 4.87 or later with Docker VMM as its virtual machine.`;
  return `See that \`${kind} run --rm ${image} sh -c 'node -v && git version'\` works for you.`;
}

/** Says why this kind of sandbox cannot work on this platform, which the self-test would miss or explain badly. */
function platformProblem({ kind, image }: SandboxSettings, platform: string): string | undefined {
  if (kind === 'seatbelt') return platform === 'darwin' ? undefined : 'Seatbelt needs macOS.';
  if (platform === 'linux' || image) return undefined;
  if (kind === 'bubblewrap') return 'bubblewrap needs Linux.';
  return "The sandbox's default image borrows this machine's agent, which is no Linux program.";
}

/** Puts `secret` in the person's home and in the engine's, where those can be written and have not been opened on purpose. */
async function plant(secret: string, { readable_paths }: SandboxSettings, shell: Env): Promise<string[]> {
  const home = homePath(shell);
  const folders = [
    ...(readable_paths.some((path) => isUnder(home, path.replace(/\/$/, ''))) ? [] : [home]),
    homeDir(shell),
  ];
  const files = folders.map((folder) => join(folder, `.storyrun-probe-${randomUUID()}`));
  await Promise.allSettled(files.map((file) => writeFile(file, secret)));
  return files;
}

/** Tests the sandbox that the config asks for, if any, and throws a UserError if it does not start or does not confine. */
export async function checkSandbox(
  config: WithSandbox,
  shell: Env,
  checkout: string,
  { platform = process.platform, say = () => {} }: { platform?: string; say?: (message: string) => void } = {},
): Promise<SandboxSettings | undefined> {
  const settings = sandboxOf(config, platform);
  if (!settings) return undefined;
  const why = platformProblem(settings, platform);
  if (why)
    throw new UserError(why, {
      next: 'In .harness/config.yaml, set `sandbox: auto`, or `sandbox: { kind: docker, image: NAME }` with an image that has Node, git and the agent.',
    });
  if (settings.kind === 'bubblewrap') await provideBubblewrap(shell, say);

  const secret = randomUUID();
  const planted = await plant(secret, settings, shell);
  const argv = ['/bin/sh', '-c', SELF_TEST, 'sh', ...planted];
  const { failed, stdout, said } = await probe(settings, shell, checkout, async (job) => ({ ...job, argv })).finally(
    () => Promise.allSettled(planted.map((file) => rm(file))),
  );
  if (failed)
    throw new UserError(`The ${settings.kind} sandbox cannot start: ${said}`, {
      next: `${adviceFor(settings, said)} ${WITHOUT_SANDBOX}`,
    });
  if (stdout.includes(secret))
    throw new UserError(`The ${settings.kind} sandbox starts, but a job in it can read your home.`, {
      next: `Check which program PATH finds for it, and what sandbox.readable_paths opens. ${WITHOUT_SANDBOX}`,
    });
  return settings;
}
