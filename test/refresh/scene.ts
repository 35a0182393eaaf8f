import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const folders: string[] = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A repository on main, with nothing of this machine's git config. */
export function repository() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-')));
  folders.push(folder);
  writeFileSync(join(folder, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1', GH_TOKEN: 'dummy-token' };
  const root = join(folder, 'shop');
  mkdirSync(root);
  const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  git('init', '--quiet', '--initial-branch=main');
  function commit(branch: string, from: string | null, files: Record<string, string | null>) {
    if (from) git('switch', '--quiet', '-C', branch, from);
    for (const [name, text] of Object.entries(files)) {
      if (text === null) git('rm', '--quiet', name);
      else {
        mkdirSync(dirname(join(root, name)), { recursive: true });
        writeFileSync(join(root, name), text);
      }
    }
    git('add', '--all');
    git('commit', '--quiet', '--message', Object.keys(files).join(' '));
    return git('rev-parse', 'HEAD');
  }
  return { folder, root, env, git, commit };
}

/** Gives a repository a bare origin, whose branches the mock of GitHub sees. */
export function addRemote(git, folder: string, hub) {
  const bare = join(folder, 'remote.git');
  git('init', '--quiet', '--bare', bare);
  git('remote', 'add', 'origin', bare);
  git('push', '--quiet', 'origin', 'main');
  hub.tipOf = (branch) => git('--git-dir', bare, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  return bare;
}
