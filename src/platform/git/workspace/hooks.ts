// Finds the hooks that a commit in the person's checkout would run, for the clean clone.
import { constants } from 'node:fs';
import { access, cp, mkdir, readlink, realpath, symlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { exists, listFolder } from '../../files/files.js';
import { remove } from '../../files/folders.js';
import { staysIn } from '../../files/links.js';
import type { Git } from '../command.js';
import type { Checkout } from './checkout.js';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** The last value is the one that switches hooks off for this very command. */
async function configuredHooksPath(git: Git): Promise<string | undefined> {
  const paths = await git.records(['config', '-z', '--path', '--get-all', 'core.hooksPath']);
  return paths.at(-2);
}

/**
 * Collects the user's current `.git/hooks` in one folder. A hook that the clone's setup installed wins over one of the
 * same name.
 */
async function gatherHooks({ store, top }: Checkout): Promise<string> {
  const common = await store.source.commonDir();
  const gathered = join(top, '.git', 'commit-hooks');
  await remove(gathered);
  await mkdir(gathered);
  const homes = [
    { hooks: join(common, 'hooks'), home: dirname(common), isTheirs: true },
    { hooks: join(top, '.git', 'hooks'), home: await realpath(top), isTheirs: false },
  ];
  for (const { hooks, home, isTheirs } of homes) {
    for (const name of await listFolder(hooks)) {
      const [from, to] = [join(hooks, name), join(gathered, name)];
      if (name.endsWith('.sample') || !(await exists(from))) continue;
      await remove(to);
      // A link to a script in the repository means the script of the commit under test.
      const script = relative(home, await realpath(from));
      const inClone = !/^(\.\.|\.git)\//.test(script) && (await exists(join(top, script)));
      if (inClone) await symlink(join(top, script), to);
      // What a job has installed may be a link to any file, which a copy would bring into its reach.
      else if (!isTheirs || (await readlink(from).catch(() => ''))) await symlink(await realpath(from), to);
      else await cp(from, to, { recursive: true, dereference: true });
    }
  }
  return gathered;
}

/** Before version 9, husky's hooks are committed but load an ignored script, which a setup under CI may not install. */
async function provideHuskyScript({ store, top }: Checkout): Promise<void> {
  const [here, theirs] = [join(top, '.husky', '_'), join(store.source.cwd, '.husky', '_')];
  if ((await exists(dirname(here))) && !(await exists(here)) && (await exists(theirs)) && (await staysIn(top, here)))
    await cp(theirs, here, { recursive: true, dereference: true });
}

/** The folder of hooks for a commit in the clone. With `provide`, one that git does not bring along is copied in. */
export async function hooksFolder(clone: Checkout, { provide }: { provide: boolean }): Promise<string> {
  const { store, top } = clone;
  const installed = await store.git.ask(['config', '--file', join(top, '.git', 'config'), '--path', 'core.hooksPath']);
  const path = installed ?? (await configuredHooksPath(store.source));
  if (!path || /^(\.\/)?\.git\/hooks\/?$/.test(path)) return gatherHooks(clone);
  const [here, theirs] = [resolve(top, path), resolve(store.source.cwd, path)];
  if (provide && path === '.husky') await provideHuskyScript(clone);
  if (isAbsolute(path) || (await exists(here)) || !(await exists(theirs))) return here;
  if (!provide || path.startsWith('..')) return theirs;
  // Only the person says what is copied out of their checkout, and it goes nowhere but into the clone.
  if (path !== (await configuredHooksPath(store.source)) || !(await staysIn(top, here))) return theirs;
  // Husky's folder is ignored, and finds the project's hooks beside itself.
  await cp(theirs, here, { recursive: true, dereference: true });
  return here;
}

/** Where the person's own hooks lie. Git passes over a hook that it cannot see, so a sandbox has to show these. */
export async function userHooks({ store: { source } }: Checkout): Promise<string[]> {
  const [path, common] = await Promise.all([configuredHooksPath(source), source.commonDir()]);
  const folder = path ? resolve(source.cwd, path) : join(common, 'hooks');
  const names = (await listFolder(folder)).filter((name) => !name.endsWith('.sample'));
  return names.map((name) => join(folder, name));
}

export async function hasCommitHooks(clone: Checkout): Promise<boolean> {
  const folder = await hooksFolder(clone, { provide: false });
  const canRun = (name: string): Promise<boolean> =>
    access(join(folder, name), constants.X_OK).then(
      () => true,
      () => false,
    );
  return (await Promise.all(COMMIT_HOOKS.map(canRun))).includes(true);
}
