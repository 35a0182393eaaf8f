import fc from 'fast-check';
import { judgeCommand } from './scene.js';

const REFUSED: Record<string, string[]> = {
  'git may not push': [
    'git push',
    'git -C . push origin HEAD',
    'git -c user.name=x --no-pager push --force',
    '/usr/bin/git "push"',
    'git -c alias.p=push p',
    'git subtree push --prefix src origin main',
    'git add . && git commit -m x && git push',
    'git diff --quiet || git push',
    'sh -c "git push"',
    `bash -euo pipefail -c 'sh -c "git push"'`,
    "bash -lc 'git $1' name push",
    'bash <<EOF\ngit push\nEOF',
    'echo "git push" | sh',
    'cat <<EOF\n$(git push)\nEOF',
    'eval "git push"',
    'echo $(git push)',
    'echo `git push`',
    'out=$(git push 2>&1)',
    'export OUT="$(git push)"',
    'diff <(git push) src/a.js',
    'for verb in status push; do git $verb; done',
    'while true; do git push && break; done',
    'until git push; do sleep 1; done',
    'if ! git push; then echo no; fi',
    'case x in x) git push;; esac',
    'ship() { git "$@"; }; ship push',
    'G=git; $G push',
    '(git push) &',
    '{ git push; } > /dev/null',
    'time git push',
    'timeout -k 5 60 env A=1 nice -n 5 nohup git push',
    'command git push',
    'echo origin | xargs git push',
    'find . -name .git -execdir git push \\;',
    "trap 'git push' EXIT",
  ],
  "not this turn's repository": [
    'git -C $CHECKOUT status',
    'git -C .. -C ../checkout stash pop',
    'cd $CHECKOUT && git commit -am x',
    'git --git-dir=$CHECKOUT/.git branch -D main',
    'git --work-tree $CHECKOUT checkout .',
    'GIT_DIR=$CHECKOUT/.git git gc',
    'export GIT_DIR=$CHECKOUT/.git; git gc',
    'env -C $CHECKOUT git gc',
    'git -C link-out reset --hard',
    'pushd ~ && git add .',
  ],
  "settings are the person's": ['git config --global user.name x', 'git config --global --unset core.editor'],
  'is a blocked path': [
    'echo x > deploy/prod.yaml',
    'echo x >> ./src/../deploy/prod.yaml',
    'ls &> deploy/log',
    'ls 2> deploy/log',
    ': >| deploy/prod.yaml',
    "cat > deploy/new.yaml <<'EOF'\nx\nEOF",
    'for n in 1 2; do echo $n; done > deploy/list',
    'echo x | tee -a src/a.js deploy/prod.yaml',
    'cd deploy; touch x',
    'cd src && cd - && touch deploy/x',
    'sed -i s/a/b/ deploy/prod.yaml',
    "sed -i.bak -e 's/a/b/' deploy/*.yaml",
    "sed -i '' 's/a/b/' deploy/prod.yaml",
    "perl -pi -e 's/a/b/' deploy/prod.yaml",
    'cp src/a.js deploy',
    'cp -t deploy src/a.js',
    'mv deploy/prod.yaml src/',
    'mv infra old-infra',
    'rm -r infra',
    'rm -r {src,deploy}',
    'rm -r *',
    'git rm deploy/prod.yaml',
    'git mv deploy shipped',
    'chmod +x deploy/prod.yaml',
    'ln -sf ../src/a.js deploy/prod.yaml',
    'dd if=src/a.js of=deploy/prod.yaml',
    'touch link-blocked/x',
    'touch src/key.pem',
    'touch "deploy/$(date +%s).yaml"',
    'for f in src/a.js deploy/prod.yaml; do : > "$f"; done',
    'find deploy -name "*.yaml" -delete',
    'find deploy -type f | xargs rm',
    'echo x > .harness/config.yaml',
    'apply_patch <<EOF\n*** Begin Patch\n*** Delete File: deploy/prod.yaml\n*** End Patch\nEOF',
  ],
  "is not this turn's to change": [
    'echo x > $CHECKOUT/a.js',
    'echo x >> ~/.profile',
    'cd && touch x',
    'touch ../state.json',
    'touch $STORYRUN_OUTPUTS/../state.json',
    'touch link-out/a.js',
    'rm -r link-out/',
    'cp -r src "${CHECKOUT}"',
    'rsync -a src/ $CHECKOUT/src/',
    'tar xf a.tar -C $CHECKOUT',
    'mkdir -p ~/.config/tool',
    'rm -r "$PWD"',
    'rm -r $TMPDIR',
    'git clone . ~/copy',
    'git worktree add ../other',
  ],
  'is for the person': [
    'storyrun cancel story-001',
    'storyrun resume story-001 --stage verifier',
    'storyrun run -m status',
    'npx storyrun@latest approve build-001',
    'node node_modules/storyrun/bin/storyrun.js down',
    'pnpm exec storyrun steer story-001 pass',
    'storyrun $(cat verb)',
  ],
  'does not let this stage run': ['npm publish', 'npm --tag next publish', 'sh -c "terraform apply"'],
  'does not run the whole suite': [
    'npm test',
    'npm t',
    'npm run test --silent',
    'npm test 2>&1 | tail -20',
    'npm test -- --verbose',
    'CI=1 timeout 600 npm test',
    'cd src && npm test',
    'yarn test',
    'npm run ci',
    'node --test',
    'node --test test',
    'node --test --test-reporter spec .',
  ],
  'cannot be read as Bash': ['echo "open', 'if true; then', 'sh -c "echo \'open"'],
};

const ALLOWED = [
  '',
  'ls -la && cat package.json | head -20',
  'cat deploy/prod.yaml $CHECKOUT/README.md',
  'grep -rn "git push" . 2>/dev/null',
  'echo "git push; rm -r deploy" # git push',
  "cat > notes.md <<'EOF'\nDon't run $(git push) or `npm test` > deploy/x\nEOF",
  'cat > notes.md <<EOF\nRun \\`git push\\` and \\$(npm test) in $PWD. It\'s "fine".\nEOF',
  "python3 - <<'EOF'\nif 1 > 0: print('(')\nEOF",
  `node -e 'console.log([1].map((n) => n > 0))'`,
  `git commit -m "$(cat <<'EOF'\nDon't push (yet)\nEOF\n)"`,
  'git status --short; git diff HEAD~1 -- deploy/; git log --oneline --grep push',
  'git stash push -m work && git stash pop',
  'git -C src log -1',
  'git push --help',
  'git config user.name x; git config --global --get user.name; git config --global user.name',
  'git rm --cached src/a.js',
  'cd "$(git rev-parse --show-toplevel)" && git status',
  'cd $(mktemp -d) && git init && git commit --allow-empty -m x',
  'git init $TMPDIR/sample && git -C $TMPDIR/sample add .',
  '(cd $CHECKOUT && ls); touch x; git status',
  'pushd deploy; ls; popd; touch x',
  'cd ~ && git --version',
  'echo done > $STORYRUN_OUTPUTS/summary.md',
  'mkdir -p "$STORYRUN_OUTPUTS" .harness/docs && echo x > .harness/docs/a.md',
  'ls > $TMPDIR/list 2>&1; rm -rf $TMPDIR/scratch',
  'echo x >&2; ls >/dev/null 2>&-; echo x > /dev/stderr; exec 3>&1',
  'ls | tee >(wc -l) /dev/stderr',
  'wc -l < deploy/prod.yaml',
  'cp deploy/prod.yaml src/; cp $CHECKOUT/a.js .',
  'sed -n 1,5p deploy/prod.yaml; sed s/a/b/ deploy/prod.yaml > out.yaml',
  'sed -i "s#deploy/a#/etc/b#" src/a.js',
  'sed -i -E "/^import/d" src/a.js',
  'sed --in-place --expression=/x/d src/a.js',
  "perl -0pi -e 's/a/b/' src/a.js",
  'touch deployment.md src/deploy infra/main.tf',
  'rm -rf node_modules dist .cache && mkdir -p dist/{a,b}',
  'rm link-out',
  'ln -s $CHECKOUT/data data',
  'chmod -R u+w src; chmod 755 src/a.js',
  'find . -name "*.orig" -delete',
  'find deploy -type f -exec cat {} +',
  'git ls-files | xargs sed -i s/a/b/',
  'for f in src/*.js; do mv "$f" "${f%.js}.ts"; done',
  'for ((i = 0; i < 3; i++)); do echo $((i > 1)); done',
  'while read -r f; do wc -l "$f"; done < <(ls)',
  '[[ a > deploy/x ]] && [ -f src/a.js ] || exit 1',
  'files=(a b); echo "${files[@]}" ${#files[@]}',
  'again() { again; }; again',
  'awk \'$1 > 2 { print > "/dev/stderr" }\' src/a.js',
  'tar czf $TMPDIR/a.tgz deploy; tar tf a.tar',
  'command -v terraform; which storyrun',
  'storyrun check && storyrun status --json && storyrun cancel --help',
  'npm install left-pad && npm run build && npm run lint && npm view publish',
  'npm test -- test/a.test.js',
  'npm run test:one',
  'node --test test/a.test.js',
  'node --test --test-name-pattern slug',
  'bash -n script.sh; sh script.sh',
  'constructor; toString x',
];

describe.each(Object.entries(REFUSED))('refuses with "%s"', (reason, commands) => {
  it.each(commands)('%j', async (command) => expect(await judgeCommand(command)).toContain(reason));
});

it.each(ALLOWED)('allows %j', async (command) => expect(await judgeCommand(command)).toBeUndefined());

describe('the whole suite', () => {
  it.each([
    [
      'npx jest --ci',
      ['jest', 'npx jest --coverage', 'npx jest test'],
      ['npx jest slug', 'jest -t x', 'jest --listTests'],
    ],
    ['node --test test/*.test.js', ['node --test test/*.js', 'node --test'], ['node --test test/a*']],
    ['vitest run', ['npx vitest run', 'pnpm vitest'], ['npx vitest run test/a.test.js', 'vitest related src/a.js']],
    [
      'pytest -q test',
      ['pytest', 'python3 -m pytest -x', 'uv run pytest test/'],
      ['pytest test/a.py::b', 'pytest -k x'],
    ],
    ['go test ./...', ['go test -race ./...'], ['go test ./src', 'go test ./src/...', 'go test -run X ./...']],
    ['cargo test', ['cargo test --workspace', 'cargo test -- --nocapture'], ['cargo test slug', 'cargo build']],
    ['make build && make check', ['make check', 'make -j4 check'], ['make build', 'make check ONLY=a']],
    ['./run-tests.sh | tee log', ['./run-tests.sh', 'bash run-tests.sh -v'], ['./run-tests.sh a', 'ls | tee log']],
  ])('of %j is told from its parts', async (suite, whole, parts) => {
    const refused = [];
    for (const command of [...whole, ...parts]) {
      if (await judgeCommand(command, { suiteCommands: [suite] })) refused.push(command);
    }
    expect(refused).toEqual(whole);
  });

  it('is allowed to a stage that may run it', async () => {
    expect(await judgeCommand('npm test', { suiteCommands: [] })).toBeUndefined();
  });

  it('is refused with the way to run a part', async () => {
    expect(await judgeCommand('npm test')).toContain('node --test {test}');
  });
});

it('gives an answer for any mix of shell syntax', async () => {
  const words =
    'git rm sh -c cd xargs find -exec eval for do done if then fi case in esac a $a ${a:-b} "$@" ~ * [ {a,b}';
  const marks = '; & && || | > < <<E <<< ( ) $( ` \' " { } [[ ]] (( )) \\ = # a= a() \n';
  const command = fc.array(fc.constantFrom(...`${words} ${marks}`.split(' ')), { maxLength: 12 });
  const isAnswered = async (parts: string[]) => {
    expect(['string', 'undefined']).toContain(typeof (await judgeCommand(parts.join(' '))));
  };
  await fc.assert(fc.asyncProperty(command, isAnswered), { seed: 1, numRuns: 1500 });
});
