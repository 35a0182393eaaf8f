import { execa } from 'execa';
import type { Env } from '../../processes/variables.js';
import { configFlags } from '../command.js';
import { readSettings } from '../settings.js';
import type { Store } from './store.js';

const SIGNING_MS = 15_000;
const WAYS_TO_ASK = ['DISPLAY', 'WAYLAND_DISPLAY', 'GPG_TTY', 'SSH_ASKPASS'];

export async function signsCommits(store: Store): Promise<boolean> {
  return (await store.source.ask(['config', '--bool', 'commit.gpgsign'])) === 'true';
}

/** A signed commit, or nothing if the signer fails, wants a passphrase or does not answer in time. */
export async function signedCommit(
  store: Store,
  { tree, parent, message, identity }: { tree: string; parent: string; message: Buffer; identity: Env },
  limitMs = SIGNING_MS,
): Promise<string | undefined> {
  const settings = (await readSettings(store.source)).filter(([key]) => /^(gpg\.|user\.signingkey$)/.test(key));
  const flags = configFlags(settings.map(([key, value]) => `${key}=${value}`));
  const env = Object.entries({ ...store.git.env, ...identity }).filter(([name]) => !WAYS_TO_ASK.includes(name));
  // The signer is detached, so that it has no terminal to prompt on and its whole process group can be killed.
  const signer = execa('git', [...flags, 'commit-tree', '-S', '-p', parent, tree], {
    cwd: store.source.cwd,
    env: { ...Object.fromEntries(env), SSH_ASKPASS_REQUIRE: 'never' },
    extendEnv: false,
    input: message,
    stderr: 'ignore',
    detached: true,
    reject: false,
  });
  const timer = setTimeout(() => {
    try {
      if (signer.pid) process.kill(-signer.pid, 'SIGKILL');
    } catch {
      // It has just ended.
    }
  }, limitMs);
  const { failed, stdout } = await signer;
  clearTimeout(timer);
  return failed ? undefined : stdout;
}
