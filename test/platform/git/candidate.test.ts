import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, makeRepo } from '../../support/repo.js';
import { FILES, start, text } from './support.js';

const FORMAT = '#!/bin/sh\necho formatted > a.txt; git add a.txt\n';

describe('the clean clone', () => {
  it('holds the commit and what is kept, whatever a trial did there', async () => {
    const { workspace, base, inClone } = await start();
    await workspace.checkoutClone(base);
    const untouched = statSync(join(workspace.cloneDir, '.gitignore')).mtimeMs;
    inClone(`git update-index --skip-worktree a.txt; echo spoilt > a.txt; rm -r src; mkdir -p ignored out/deps
      touch ignored/x out/deps/x out/junk stray; git init -q nested; git add stray; git commit -qm x`);
    expect(await workspace.untrackedInClone()).toEqual(['ignored/', 'nested/', 'out/', 'stray']);

    await workspace.checkoutClone(base, { keep: ['out/deps'] });
    expect(inClone('grep -rL --exclude-dir=.git no-such-text . | sort; cat a.txt; git rev-parse HEAD')).toBe(
      `./.gitignore\n./a.txt\n./out/deps/x\n./src/b.txt\na\n${base}`,
    );
    expect(inClone('git ls-files -v a.txt; git status --porcelain')).toBe('H a.txt\n?? out/');
    expect(statSync(join(workspace.cloneDir, '.gitignore')).mtimeMs).toBe(untouched);
  });

  it('does not follow a link that has taken the place of a folder', async () => {
    const { workspace, base, inClone, repo } = await start();
    await workspace.checkoutClone(base);
    repo.write({ '../outside/b.txt': 'mine', '../outside/other': 'mine' });
    inClone(`rm -r src; ln -s '${repo.dir}/outside' src`);
    await workspace.checkoutClone(base, { keep: ['src/deps'] });
    expect(repo.sh('cat ../outside/*')).toBe('minemine');
    expect(text(workspace.cloneDir, 'src/b.txt')).toBe('b\n');
  });

  it('comes back after being deleted, and follows a change of attributes', async () => {
    const { workspace, base, inClone } = await start();
    await workspace.checkoutClone(base);
    inClone('rm -rf "$PWD"');
    await workspace.checkoutClone(base);
    expect(text(workspace.cloneDir, 'a.txt')).toBe('a\n');
    const tree = await workspace.withFiles(base, { '.gitattributes': '*.txt eol=crlf\n' });
    await workspace.checkoutClone(await workspace.commitTree(tree, base, 'CRLF'));
    expect(text(workspace.cloneDir, 'a.txt')).toBe('a\r\n');
  });
});

describe('commit hooks', () => {
  it.each([
    ['.git/hooks', { '.git/hooks/pre-commit': FORMAT }, 'true'],
    ['a link in .git/hooks', { 'tools/hook': FORMAT }, 'ln -s ../../tools/hook .git/hooks/pre-commit'],
    ['core.hooksPath', { 'hooks/pre-commit': FORMAT }, 'git config core.hooksPath hooks'],
    ['a global core.hooksPath', { '../user/h/pre-commit': FORMAT }, 'git config --global core.hooksPath "~/h"'],
    ['an ignored core.hooksPath', { 'ignored/pre-commit': FORMAT }, 'git config core.hooksPath ignored'],
  ])('run from %s, and what they change is the candidate', async (_, files, script) => {
    const repo = makeRepo({ ...FILES, ...files });
    repo.sh(script);
    const before = fingerprint(repo.top);
    const { workspace, write, changed, candidate } = await start(repo);
    write({ new: '' });
    const { commit, signing } = await candidate();
    expect(await workspace.hasCommitHooks()).toBe(true);
    expect([signing, ...(await changed(commit))]).toEqual(['off', 'modified a.txt', 'added new']);
    expect(await changed()).toEqual(['added new']);
    expect(fingerprint(repo.top)).toEqual(before);
  });

  it.each([
    ['as husky does', 'mkdir ignored; cp hook ignored/pre-commit; git config core.hooksPath ignored'],
    ['into .git/hooks', 'cp hook .git/hooks/pre-commit'],
  ])('run when the setup installs them %s', async (_, setup) => {
    const { workspace, base, inClone, changed, commitInClone } = await start(makeRepo({ ...FILES, hook: FORMAT }));
    await workspace.checkoutClone(base);
    expect(await workspace.hasCommitHooks()).toBe(false);
    inClone(setup);
    await workspace.checkoutClone(base, { keep: await workspace.untrackedInClone() });
    expect(await workspace.hasCommitHooks()).toBe(true);
    expect((await commitInClone()).status).toBe(0);
    expect(await changed((await workspace.collectCommit()).commit)).toEqual(['modified a.txt']);
  });

  it('see the change staged, can reject it, and are read afresh once fixed', async () => {
    const repo = makeRepo({ ...FILES, '.git/hooks/pre-commit': '#!/bin/sh\ngit diff --cached --name-only; exit 1\n' });
    const { workspace, write, checkOut, commitInClone } = await start(repo);
    write({ new: '' });
    await checkOut();
    expect(await commitInClone()).toMatchObject({ status: 1, stderr: 'new\n' });
    await expect(workspace.collectCommit()).rejects.toThrow(/No commit/);
    repo.write({ '.git/hooks/pre-commit': null });
    expect((await commitInClone()).status).toBe(0);
  });

  it('cannot add an excluded file or a second commit, and can edit the message', async () => {
    const repo = makeRepo({
      ...FILES,
      '.git/hooks/pre-commit': '#!/bin/sh\necho KEY > .env; touch generated; git add -f .env generated\n',
      '.git/hooks/commit-msg': '#!/bin/sh\nprintf "\\nChange-Id: 1\\n" >> "$1"\n',
      '.git/hooks/post-commit': '#!/bin/sh\ngit -c core.hooksPath=/dev/null commit -q --allow-empty -m second\n',
    });
    const { changed, candidate, inClone, inStore } = await start(repo, { exclude: ['.env'] });
    const { commit } = await candidate('Title\n');
    expect(inClone('git ls-files .env; git rev-list --count HEAD')).toBe('.env\n3');
    expect(await changed(commit)).toEqual(['added generated']);
    expect(inStore('log', '-1', '--format=%P %B', commit)).toBe(`${repo.base} Title\n\nChange-Id: 1\n`);
  });
});

describe('signing', () => {
  async function signWith(script, options = {}) {
    const repo = makeRepo(FILES, { config: { 'commit.gpgsign': 'true' } });
    repo.sh(script);
    const run = await start(repo, options);
    run.write({ new: '' });
    run.agent('git config --global commit.gpgsign true; git commit -q --allow-empty -m "needs no signer"');
    const { commit, signing } = await run.candidate();
    expect(await run.changed(commit)).toEqual(['added new']);
    return { repo, signing, raw: run.inStore('cat-file', 'commit', commit) };
  }
  const signer = (body) =>
    `printf '%s\\n' '#!/bin/sh' '${body}' > ~/signer; chmod +x ~/signer; git config gpg.program ~/signer`;

  it('signs when it needs no prompt', async () => {
    const { signing, raw } = await signWith(
      signer('cat > /dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo "signed by $3"') +
        '; git config user.signingkey KEY',
    );
    expect(signing).toBe('signed');
    expect(raw).toContain('gpgsig signed by KEY');
  });

  it.each([
    ['fails', signer('exit 2')],
    ['is not installed', 'git config gpg.program /nowhere/gpg'],
    ['asks on the terminal', signer('read passphrase < /dev/tty; exit 2')],
  ])('goes unsigned when the signer %s', async (_, script) => {
    const { signing, raw } = await signWith(script);
    expect(signing).toBe('failed');
    expect(raw).not.toContain('gpgsig');
  });

  it('does not wait for a signer that never answers', async () => {
    const { signing, repo } = await signWith(signer('touch ~/asked; exec sleep 600'), { signingMs: 2000 });
    expect(signing).toBe('failed');
    expect(existsSync(join(repo.env.HOME, 'asked'))).toBe(true);
  });
});

it.each([
  ['storyrun when there is none', 'true', 'storyrun <storyrun@localhost>'],
  [
    'the one set only in the repository',
    'git config user.name Repo; git config user.email r@x.test',
    'Repo <r@x.test>',
  ],
  [
    'one that is included for this folder alone',
    `printf '[user]\\nname=Work\\nemail=w@x.test' > ~/work; git config --global "includeIf.gitdir:$PWD/.path" ~/work`,
    'Work <w@x.test>',
  ],
])('the identity is %s', async (_, script, identity) => {
  const repo = makeRepo(FILES, { identity: false });
  repo.sh(script);
  const { candidate, checkOut, inStore } = await start(repo);
  for (const commit of [await checkOut(), (await candidate()).commit]) {
    expect(inStore('log', '-1', '--format=%an <%ae>, %cn <%ce>', commit)).toBe(`${identity}, ${identity}`);
  }
});
