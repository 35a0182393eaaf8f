import { UserError } from '../../errors.js';
import { shellQuote } from '../../text.js';
import type { Git } from '../command.js';
import { isCarriedBy } from './old-tips.js';
import { contactRemote, listBranches } from './remotes.js';

const LIST_MS = 60_000;
const PUSH_MS = 600_000;

/** The remote did not answer, so a later try may do. */
export class Unreachable extends UserError {}

/** A remote of the person's repository. Their pre-push hook runs: it is their rule for what may leave. */
export class Remote {
  constructor(
    private readonly git: Git,
    readonly name: string,
  ) {}

  /** Each branch with its commit, at the address that pushes go to. */
  async branches(): Promise<Map<string, string>> {
    const url = await this.git.run(['remote', 'get-url', '--push', '--', this.name]);
    const { tips, problem } = await listBranches(this.git, url, LIST_MS);
    if (problem) throw new Unreachable(`The remote ${this.name} could not be reached: ${problem}`);
    return tips;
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
