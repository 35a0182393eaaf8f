// Questions about the person's repository. Nothing here writes to it, not even to refresh its index.
import { tmpdir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { simpleGit } from 'simple-git';
import which from 'which';
import { UserError } from '../../errors.js';
import type { Env } from '../../processes/variables.js';
import { isAtLeast } from '../../versions.js';
import { Git } from '../command.js';
import { readSettings, valueOf } from '../settings.js';
import { entriesOf, readBlob } from '../store/trees.js';
import { isInUse, tipOf } from './branches.js';

const USUAL_TRUNKS = ['main', 'master', 'trunk', 'develop'];

/** The top of the checkout that holds `cwd`. */
export async function findTop(cwd: string): Promise<string> {
  const { ok, stdout, stderr } = await Git.at(cwd).attempt(['rev-parse', '--show-toplevel']);
  if (ok) return stdout.toString().replace(/\n$/, '');
  if (!stderr.includes('not a git repository')) throw new UserError(`Git cannot work in ${cwd}: ${stderr}`);
  throw new UserError(`${cwd} is not in a git repository.`, {
    next: 'Go to your project, or run `git init` and commit its files.',
  });
}

/**
 * Lists the candidates, best first. A local branch comes before its remote's copy, since it holds what the user has not
 * pushed yet.
 */
async function trunkCandidates(git: Git): Promise<string[]> {
  const remotes = (await git.run(['remote'])).split('\n').filter(Boolean);
  remotes.sort((a, b) => Number(b === 'origin') - Number(a === 'origin'));
  const named: string[] = [];
  for (const remote of remotes) {
    const target = await git.ask(['symbolic-ref', '--quiet', `refs/remotes/${remote}/HEAD`]);
    if (target) named.push(target.replace(`refs/remotes/${remote}/`, 'refs/heads/'), target);
  }
  const configured = await git.ask(['config', 'init.defaultBranch']);
  const usual = [...(configured ? [configured] : []), ...USUAL_TRUNKS].map((name) => `refs/heads/${name}`);
  const current = (await git.ask(['symbolic-ref', '--quiet', 'HEAD'])) ?? 'HEAD';
  return [...named, ...usual, current];
}

/** The commit that a run starts from: `ref`, or else the repository's default branch. */
export async function resolveBase(top: string, ref?: string): Promise<{ ref: string; commit: string }> {
  const git = Git.at(top);
  for (const candidate of ref === undefined ? await trunkCandidates(git) : [ref]) {
    const commit = await git.commitAt(candidate);
    if (commit) return { ref: ref ?? candidate.replace(/^refs\/(heads|remotes)\//, ''), commit };
  }
  if (!(await git.ask(['rev-list', '--max-count=1', '--all']))) {
    throw new UserError(`The repository at ${top} has no commits yet.`, {
      next: 'Commit your project first: a run starts from a commit.',
    });
  }
  const problem =
    ref === undefined ? 'The repository has no default branch.' : `There is no branch, tag or commit named "${ref}".`;
  throw new UserError(problem, {
    next: 'Name one that `git branch --all` lists, with --base or in base_branch, or fetch it first.',
  });
}

export const branchTip = (top: string, branch: string): Promise<string | null> => tipOf(Git.at(top), branch);

export const isCheckedOut = (top: string, branch: string): Promise<boolean> => isInUse(Git.at(top), branch);

export async function isValidBranchName(name: string): Promise<boolean> {
  if (/^(-|HEAD$|@$)/.test(name) || name.includes('\0')) return false;
  return (await Git.at(tmpdir()).attempt(['check-ref-format', `refs/heads/${name}`])).ok;
}

/** A file's text at a commit. `path` is relative to `top`. */
export async function readAt(top: string, commit: string, path: string): Promise<string | undefined> {
  return (await readBlob(Git.at(top), commit, path))?.toString();
}

/** Staged, edited and untracked files, relative to `top`. */
export async function uncommittedPaths(top: string): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  return [...new Set((await Git.at(top).records(args)).map((record) => record.slice(3)))].sort();
}

async function filtersUsed(git: Git, commit: string): Promise<Set<string>> {
  const names = new Set<string>();
  for (const { id } of await entriesOf(git, commit, (path) => /(^|\/)\.gitattributes$/.test(path))) {
    const text = (await git.ask(['cat-file', 'blob', id])) ?? '';
    for (const [, name] of text.matchAll(/^[ \t]*[^#\s].*[ \t]filter=(\S+)/gm)) names.add(name!);
  }
  return names;
}

/** One sentence for each program that checking out `commit` needs and `env` does not offer. */
export async function missingTools(top: string, commit: string, env: Env): Promise<string[]> {
  const isInstalled = async (program: string): Promise<boolean> => {
    const name = program.includes('/') && !isAbsolute(program) ? resolve(top, program) : program;
    return (await which(name, { path: env.PATH || '/usr/bin:/bin', nothrow: true })) !== null;
  };
  if (!(await isInstalled('git'))) return ['git is not on PATH. Install git 2.32 or later.'];
  const git = Git.at(top, env);
  const [version] = /\d+\.\d+/.exec(await git.run(['version'])) ?? [];
  if (version && !isAtLeast(version, '2.32')) return [`git ${version} is too old. Install git 2.32 or later.`];

  const settings = await readSettings(git);
  const missing: string[] = [];
  for (const filter of await filtersUsed(git, commit)) {
    if (filter === 'lfs') {
      if ((await git.attempt(['lfs', 'version'])).ok) continue;
      missing.push(
        'This repository keeps files in Git LFS, and git-lfs is not on PATH. Install it: https://git-lfs.com',
      );
      continue;
    }
    const command = ['process', 'smudge', 'clean']
      .map((key) => valueOf(settings, `filter.${filter}.${key}`))
      .find(Boolean);
    // Only a plain first word is judged: anything else takes a shell to understand.
    const program = /^["']?([\w./-]+)["']?(\s|$)/.exec(command ?? '')?.[1];
    const required = await git.ask(['config', '--bool', `filter.${filter}.required`]);
    if (!program || required !== 'true' || (await isInstalled(program))) continue;
    missing.push(`This repository's "${filter}" filter needs ${program}, which is not on PATH. Install it.`);
  }
  return missing;
}

/** The subjects of the latest commits that are not merges, newest first. A bot's are left out, as it has its own style. */
export async function recentSubjects(top: string, count: number): Promise<string[]> {
  if (!(await Git.at(top).commitAt('HEAD'))) return [];
  const log = await simpleGit(top).raw([
    'log',
    '--no-merges',
    '--no-show-signature',
    `-n${count}`,
    '--format=%s%x00%an',
  ]);
  const commits = log.split('\n').map((line) => line.split('\0'));
  return commits.flatMap(([subject, author = '']) => (subject && !/\bbot\]?$/i.test(author) ? subject : []));
}

/** Whether `b` holds `a`. False when the repository lacks either. */
export async function isAncestor(top: string, a: string, b: string): Promise<boolean> {
  return (await Git.at(top).attempt(['merge-base', '--is-ancestor', '--end-of-options', a, b])).ok;
}
