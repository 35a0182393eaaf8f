import { UserError } from '../../errors.js';
import { shellQuote } from '../../text.js';
import type { Git } from '../command.js';
import { isCarriedBy } from './old-tips.js';
import { contactRemote, listBranches } from './remotes.js';

const LIST_MS = 60_000;
const PUSH_MS = 600_000;

/** A remote's address for pushes differs from that for fetches when the person works from a fork. */
type Side = 'push' | 'fetch';

/** The remote did not answer, so a later try may do. */
export class Unreachable extends UserError {}

/** A remote of the person's repository. Their pre-push hook runs: it is their rule for what may leave. */
export class Remote {
  constructor(
    private readonly git: Git,
    readonly name: string,
  ) {}

  /** Each branch with its commit. */
  async branches(side: Side = 'push'): Promise<Map<string, string>> {
    const { tips, problem } = await listBranches(this.git, await this.#urlOf(side), LIST_MS);
    if (problem) throw new Unreachable(`The remote ${this.name} could not be reached: ${problem}`);
    return tips;
  }

  /** Gets a branch's commits, and moves no ref: the person's own `push --force-with-lease` goes by those. */
  async fetchCommit(commit: string, branch: string, side: Side = 'push'): Promise<void> {
    if (!(await this.git.commitAt(commit))) await this.#fetch(await this.#urlOf(side), `refs/heads/${branch}`);
    if (!(await this.git.commitAt(commit))) throw new Unreachable(`${branch} on ${this.name} has just been rewritten.`);
  }

  /** Updates a branch's remote-tracking branch, as `git fetch` would, and returns its name. */
  async track(branch: string): Promise<string> {
    await this.#fetch(this.name, `+refs/heads/${branch}:refs/remotes/${this.name}/${branch}`);
    return `${this.name}/${branch}`;
  }

  #urlOf(side: Side): Promise<string> {
    return this.git.run(['remote', 'get-url', ...(side === 'push' ? ['--push'] : []), '--', this.name]);
  }

  async #fetch(from: string, refspec: string): Promise<void> {
    const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--recurse-submodules=no'];
    const { problem } = await contactRemote(this.git, ['fetch', ...flags, '--', from, refspec], PUSH_MS);
    if (problem) throw new Unreachable(`The remote ${this.name} could not be fetched from: ${problem}`);
  }

  /**
   * Moves a story's branch from `seen` to `commit`. It replaces only commits that a refresh has carried over, and the
   * lease makes sure that nothing has arrived since `seen`. Says whether there was anything to push.
   */
  async push({ id, branch, commit }: { id: string; branch: string; commit: string }, seen = ''): Promise<boolean> {
    if (seen === commit) return false;
    if (seen && !(await isCarriedBy(this.git, id, commit, seen))) {
      throw new UserError(`${branch} on ${this.name} has commits that yours lacks, so nothing was pushed.`, {
        next: `\`git fetch ${shellQuote(this.name)}\`, merge or cherry-pick them into ${branch}, and try again.`,
      });
    }
    const ref = `refs/heads/${branch}`;
    const flags = ['--quiet', '--no-follow-tags', '--recurse-submodules=no', `--force-with-lease=${ref}:${seen}`];
    const { problem } = await contactRemote(this.git, ['push', ...flags, '--', this.name, `${commit}:${ref}`], PUSH_MS);
    // The answer may have been lost, and the push made all the same.
    if (!problem || (await this.branches()).get(branch) === commit) return true;
    const isRefusal = /failed to push some refs/.test(problem);
    throw new (isRefusal ? UserError : Unreachable)(`${branch} could not be pushed to ${this.name}: ${problem}`);
  }
}
