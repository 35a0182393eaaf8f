import { createHash, randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { appendFile, copyFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../errors.js';
import { exists, listFolder, readTextIfExists, unlessMissing, writeText } from '../../files/files.js';
import { draftOf, linkMissing, remove } from '../../files/folders.js';
import type { Env } from '../../processes/variables.js';
import { Git, configFlags, withoutRepositoryVariables } from '../command.js';
import { clearCachedReads } from '../read-cache.js';
import { carriedSettings, configText, globalRules, identityOf, readSettings, type Setting } from '../settings.js';
import { dropDamagedIndex, dropDamagedRefs } from './damaged.js';
import { linkKeys } from './git-crypt.js';
import { copyRefs, hasCopiedRefs } from './refs.js';

/** The commit that the worktree's change is counted from. */
export const BASE_REF = 'refs/storyrun/base';

/** The worktree and the clone inherit these: an agent's commit must not wait for a passphrase, or start a daemon. */
const OWN_SETTINGS: Setting[] = [
  ['commit.gpgsign', 'false'],
  ['tag.gpgsign', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
  ['core.fsmonitor', 'false'],
];

/**
 * The engine's own bare copy of a repository. The person's settings are copied in once and no other config is read, so
 * nothing that an agent configures reaches it. It is never collected: an object stays whether or not a ref names it.
 */
export class Store {
  readonly git: Git;
  /** The repository that this is a copy of. */
  readonly source: Git;
  private person: Env | undefined;

  constructor(
    readonly dir: string,
    sourceTop: string,
    private readonly env: Env,
  ) {
    this.source = Git.at(sourceTop, env);
    const isolated = {
      GIT_DIR: dir,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_COUNT: '0',
      GIT_LFS_SKIP_DOWNLOAD_ERRORS: '1',
      STORYRUN_FILTER_DIR: sourceTop,
    };
    const flags = configFlags([
      'core.excludesFile=/dev/null',
      `core.attributesFile=${join(dir, 'info', 'global-attributes')}`,
      'core.safecrlf=false',
      'core.quotePath=false',
      'core.filesRefLockTimeout=2000',
    ]);
    this.git = new Git(dir, { ...withoutRepositoryVariables(env), ...isolated }, flags);
  }

  /** The store of the submodule at `path`. */
  submodule(path: string): Store {
    const name = createHash('sha256').update(path).digest('hex').slice(0, 16);
    return new Store(join(this.dir, 'submodules', name), join(this.source.cwd, path), this.env);
  }

  async ensure(): Promise<void> {
    if (!(await exists(this.dir))) await this.create();
    dropDamagedRefs(this.dir);
    if (!(await hasCopiedRefs(this))) await copyRefs(this);
    await linkKeys(this);
  }

  /** Whether the file system ignores case, as git detected when it created the store. */
  get ignoresCase(): boolean {
    return /^\s*ignorecase = true$/m.test(readFileSync(join(this.dir, 'config'), 'utf8'));
  }

  private async create(): Promise<void> {
    clearCachedReads(this.dir);
    const draft = await draftOf(this.dir);
    const parent = this.source.with({ GIT_DEFAULT_REF_FORMAT: 'files' }, dirname(draft));
    const common = await this.source.commonDir();
    const clone = (how: string): string[] => ['clone', '--quiet', '--bare', '--template=', how, '--', common, draft];
    // Linking object files loses a race with git's upkeep, and fails across file systems.
    for (const how of ['--local', '--no-hardlinks', '--no-local']) {
      await remove(draft);
      if (how === '--no-local') await parent.run(clone(how));
      else if ((await parent.attempt(clone(how))).ok) break;
    }

    const config = join(draft, 'config');
    const own = await parent.records(['config', '--file', config, '--list', '-z', '--name-only']);
    for (const section of new Set(own.flatMap((key) => key.match(/^remote\..+(?=\.\w+$)/) ?? []))) {
      await parent.run(['config', '--file', config, '--remove-section', section]);
    }
    const carried = carriedSettings(await readSettings(this.source));
    await appendFile(config, configText([...carried, ...OWN_SETTINGS, ['lfs.storage', join(this.dir, 'lfs')]]));
    const info = async (name: string): Promise<string> => (await readTextIfExists(join(common, 'info', name))) ?? '';
    const files = {
      exclude: `${await globalRules(this.source, 'ignore')}\n${await info('exclude')}\n`,
      attributes: await info('attributes'),
      'global-attributes': await globalRules(this.source, 'attributes'),
    };
    for (const [name, text] of Object.entries(files)) await writeText(join(draft, 'info', name), text);
    await linkMissing(await this.sourceLargeFiles(), join(draft, 'lfs', 'objects'));
    await rename(draft, this.dir);
  }

  async sourceLargeFiles(): Promise<string> {
    const storage = (await this.source.ask(['config', 'lfs.storage'])) || 'lfs';
    return join(storage.startsWith('/') ? '' : await this.source.commonDir(), storage, 'objects');
  }

  async fetch(commit: string): Promise<void> {
    if (await this.git.commitAt(commit)) return this.fillIn(commit);
    await linkMissing(await this.sourceLargeFiles(), join(this.dir, 'lfs', 'objects'));
    await this.copyCommits([commit]);
  }

  async copyCommits(commits: string[]): Promise<void> {
    // This runs with the user's config, since its `safe.directory` may be what allows reading their repository.
    const git = this.source.with({ GIT_DIR: this.dir }, this.dir);
    await git.copyCommit(await this.source.commonDir(), commits, ['--update-shallow']);
  }

  /** A partial clone lacks the files that it never checked out. Git downloads them there, as it would for a checkout. */
  private async fillIn(commit: string): Promise<void> {
    const packs = join(this.dir, 'objects', 'pack');
    if (!(await listFolder(packs)).some((name) => name.endsWith('.promisor'))) return;
    const listed = await this.git.run(['rev-list', '--objects', '--no-walk', '--missing=print', commit, '--']);
    const missing = listed.match(/(?<=^\?)\w+$/gm);
    if (!missing) return;
    const file = join(packs, `pack-${randomUUID()}.pack`);
    const { ok, stderr } = await this.source.attempt(['pack-objects', '--quiet', '--stdout'], {
      input: `${missing.join('\n')}\n`,
      file,
    });
    if (!ok) {
      await rm(file, { force: true });
      throw new UserError(`This partial clone lacks files of ${commit}, and git could not download them: ${stderr}`, {
        next: 'Check that commit out once, then run again.',
      });
    }
    await this.git.run(['index-pack', file]);
    // A tree that was missing has hidden its own files.
    await this.fillIn(commit);
  }

  /** Gives the source a commit's objects, those of Git LFS included. */
  async send(commit: string): Promise<void> {
    await linkMissing(join(this.dir, 'lfs', 'objects'), await this.sourceLargeFiles());
    await this.source.copyCommit(this.dir, commit);
  }

  /** One of our own refs. Nothing packs them, so each is a file. */
  async refAt(ref: string): Promise<string | undefined> {
    return /^[0-9a-f]{40,64}$/m.exec((await readTextIfExists(join(this.dir, ref))) ?? '')?.[0];
  }

  /** Writes the ref's file directly, which saves a process and leaves no lock behind after a crash. */
  async setRef(ref: string, id: string): Promise<void> {
    if (!/^[0-9a-f]{40,64}$/.test(id)) throw new Error(`${ref} must be given an object's full id, not "${id}".`);
    const [draft, file] = [join(this.dir, `ref-${randomUUID()}`), join(this.dir, ref)];
    writeFileSync(draft, `${id}\n`);
    mkdirSync(dirname(file), { recursive: true });
    renameSync(draft, file);
  }

  dropRef(ref: string): void {
    rmSync(join(this.dir, ref), { force: true });
  }

  async identity(): Promise<Env> {
    return (this.person ??= identityOf(await readSettings(this.source), this.env));
  }

  async commit(tree: string, parent: string | undefined, message: string, identity: Env): Promise<string> {
    const args = ['commit-tree', '--no-gpg-sign', ...(parent ? ['-p', parent] : []), `${tree}^{tree}`];
    return this.git.run(args, { input: `${message.replaceAll('\0', '').trimEnd()}\n`, env: identity });
  }

  /**
   * Runs `work` on an index of its own, which starts as `kept` and then takes its place. So two processes never meet
   * at an `index.lock`, and one that dies leaves none in the way.
   */
  async withIndex<T>(kept: string | null, work: (git: Git) => Promise<T>): Promise<T> {
    const index = join(this.dir, `index-${randomUUID()}`);
    try {
      if (kept) await borrowIndex(kept, index);
      const result = await work(this.git.with({ GIT_INDEX_FILE: index }));
      if (kept) unlessMissing(() => renameSync(index, kept));
      return result;
    } finally {
      rmSync(index, { force: true });
    }
  }
}

async function borrowIndex(kept: string, index: string): Promise<void> {
  await dropDamagedIndex(kept);
  try {
    unlessMissing(() => linkSync(kept, index));
  } catch {
    await copyIndex(kept, index);
  }
}

/** Keeps the file's time, by which git knows the entries that are too recent to trust. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const { atime, mtime } = statSync(from);
  rmSync(to, { force: true });
  await copyFile(from, to);
  utimesSync(to, atime, mtime);
}
