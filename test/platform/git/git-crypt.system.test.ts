import { fingerprint, makeRepo } from '../../support/repo.js';
import { FILES, start } from './support.js';

describe('with git-crypt', () => {
  const SECRET = 'hunter2-in-plain-text';
  function encrypting() {
    const repo = makeRepo(FILES);
    repo.sh('git-crypt init');
    const files = { '.gitattributes': '*.secret filter=git-crypt diff=git-crypt\n', 'db.secret': `${SECRET}\n` };
    return { repo, base: repo.commit('Add a secret', files) };
  }

  it('unlocked, the trees have the plain text and no key, and the candidate is encrypted', async () => {
    const { repo, base } = encrypting();
    const before = fingerprint(repo.top);
    const { agent, inClone, changed, candidate, workspace, inStore } = await start(repo, { base });
    expect(agent('cat db.secret; touch db.secret; git status --porcelain')).toBe(SECRET);
    expect(await changed()).toEqual([]);

    agent('echo edited > a.txt; echo more >> db.secret; echo new-secret > new.secret');
    const { commit } = await candidate();
    expect(await workspace.undelivered.unfit(base, commit)).toEqual([]);
    await workspace.checkoutClone(commit);
    expect(inClone('cat db.secret new.secret; git status --porcelain')).toBe(`${SECRET}\nmore\nnew-secret`);
    for (const file of ['db.secret', 'new.secret'])
      expect(inStore('cat-file', 'blob', `${commit}:${file}`)).toMatch(/^\0GITCRYPT/);
    const keys = 'find . -path "*git-crypt/keys/*"';
    expect([agent(keys), inClone(keys), repo.sh(keys)]).toEqual(['', '', './.git/git-crypt/keys/default']);
    expect(fingerprint(repo.top)).toEqual(before);
  });

  it.each([
    ['a copy', 'cp db.secret db.txt', 'db.txt'],
    ['a dropped attribute', ': > .gitattributes; echo more >> db.secret', 'db.secret'],
  ])('no branch may get the plain text by %s', async (_, script, path) => {
    const { repo, base } = encrypting();
    const { agent, workspace } = await start(repo, { base });
    agent(script);
    expect(await workspace.undelivered.unfit(base, await workspace.snapshot('turn'))).toMatchObject([{ path }]);
  });

  it('locked, the files stay encrypted, and no branch may get a new one', async () => {
    const { repo, base } = encrypting();
    repo.sh('git-crypt lock');
    const { agent, workspace } = await start(repo, { base });
    expect(agent('cat db.secret')).toMatch(/^\0GITCRYPT/);
    agent('echo new-secret > new.secret');
    expect(await workspace.undelivered.unfit(base, await workspace.snapshot('turn'))).toMatchObject([
      { path: 'new.secret' },
    ]);
  });
});
