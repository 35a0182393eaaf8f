import { dirname, relative, resolve } from 'node:path';
import { cleanPattern, pathMatcher, type PathMatcher } from '../../platform/files/patterns.js';
import { UNKNOWN, isInside, isKnown, realPath, type Machine } from './machine.js';
import type { GuardPolicy } from './policy.js';

export interface Write {
  /** Absolute, unless its start is unknown. */
  path: string;
  /** `content` follows a symbolic link, `entry` replaces the link itself, and `tree` also affects everything below. */
  reach: 'content' | 'entry' | 'tree';
}

const DEVICE = /^\/(dev\/(null|zero|full|tty|std(in|out|err)|fd\/.+|tcp\/.+|udp\/.+)|proc\/self\/fd\/\d+)$/;

/** Decides which paths a turn may write. */
export class Places {
  private readonly worktree: string;
  private readonly projectDir: string;
  private readonly own: string[];
  private readonly closed: string[];
  private readonly isBlocked: PathMatcher;

  constructor(
    private readonly policy: GuardPolicy,
    private readonly machine: Machine,
  ) {
    this.worktree = this.real(policy.worktree);
    this.projectDir = this.real(policy.projectDir);
    this.own = [this.worktree, ...policy.writable.map((path) => this.real(path))];
    this.closed = (policy.protected ?? []).map((path) => this.real(path));
    const [blocked, open] = [pathMatcher(policy.blocked), pathMatcher(policy.open)];
    this.isBlocked = (path) => {
      const name = relative(this.projectDir, path) || '.';
      return isInside(path, this.worktree) && blocked(name) && !open(name);
    };
  }

  /** Whether the turn may work in a folder. A folder that is known only when the command runs is allowed. */
  isOurs(folder: string): boolean {
    return !folder.startsWith('/') || !this.isOutside(this.real(folder));
  }

  refusal({ path, reach }: Write): string | undefined {
    if (!path.startsWith('/') || DEVICE.test(resolve(path))) return undefined;
    if (!isKnown(path)) return this.refusalBelow(dirname(path.slice(0, path.indexOf(UNKNOWN) + 1)));
    const real = realPath(path, this.machine, reach === 'content');
    if (DEVICE.test(real)) return undefined;
    if (this.isOutside(real) || (reach === 'tree' && this.holdsMore(real))) return this.outside(real);
    const blocked = [real, resolve(path), ...(reach === 'tree' ? this.blockedBelow(real) : [])].find(this.isBlocked);
    return blocked && this.blocked(blocked);
  }

  /** Checks a write to a path of which only the folder is known. */
  private refusalBelow(folder: string): string | undefined {
    const real = this.real(folder);
    if (this.own.some((own) => own !== real && isInside(own, real))) return undefined;
    if (this.isOutside(real)) return this.outside(real);
    const mayBeOpen = (pattern: string): boolean => /[*?{[]/.test(pattern) || isInside(this.named(pattern), real);
    return this.isBlocked(real) && !this.policy.open.some(mayBeOpen) ? this.blocked(real) : undefined;
  }

  private isOutside(path: string): boolean {
    const depthIn = (folders: string[]): number =>
      Math.max(0, ...folders.filter((folder) => isInside(path, folder)).map((folder) => folder.length));
    const [own, closed] = [depthIn(this.own), depthIn(this.closed)];
    if (own > 0 || closed > 0) return closed > own;
    // The temporary folder is writable, except for a HOME that lies inside it.
    const temp = depthIn(this.machine.tempFolders.map((folder) => this.real(folder)));
    return temp === 0 || depthIn([this.real(this.machine.env.HOME ?? '/')]) > temp;
  }

  /** Whether removing this folder would also remove the worktree, a protected path or a temporary folder. */
  private holdsMore(folder: string): boolean {
    const temp = this.machine.tempFolders.map((path) => this.real(path));
    return [this.worktree, ...this.closed, ...temp].some((kept) => isInside(kept, folder));
  }

  private blockedBelow(folder: string): string[] {
    const named = this.policy.blocked.map((pattern) => this.named(pattern));
    return named.filter((path) => isInside(path, folder) && this.machine.kindOf(path));
  }

  private named(pattern: string): string {
    return resolve(this.projectDir, cleanPattern(pattern).replace(/(\/\*+)+$/, ''));
  }

  private real(path: string): string {
    return realPath(path, this.machine);
  }

  private outside(path: string): string {
    const folders = [this.policy.worktree, ...this.policy.writable].join(', ');
    return `${path} is not this turn's to change. Write only inside ${folders}, or to a new path in the temporary folder.`;
  }

  private blocked(path: string): string {
    const name = relative(this.projectDir, path) || '.';
    return `${name} is a blocked path. Leave it as it is. If the work cannot be done without changing it, say so in blocked.json in your outputs folder.`;
  }
}
