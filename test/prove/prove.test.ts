import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { resolveRange } from '../../src/prove/range.js';
import { asAnnotations, asMarkdown, asText } from '../../src/prove/render.js';
import { resultOf } from '../../src/prove/result.js';
import { FEATURE, LOWER, PROJECT, REGRESSION, REPORTING, SPACES, testFile } from '../gates/support.js';
import { BIN, cli, envOf } from '../project/support.js';
import { isAlive, until } from '../support/project.js';
import { fingerprint, makeRepo, type Files } from '../support/repo.js';

const CONFIG = `test_command: ${REPORTING} test/\ntest_report: junit.xml\nsandbox: none\nproof_budget_seconds: 0\n`;

function branchWith(change: Files, { base = {}, config = CONFIG } = {}) {
  const repo = makeRepo({ ...PROJECT, '.harness/config.yaml': config, ...base });
  repo.git('switch', '--quiet', '--create', 'work');
  repo.commit('Change', change);
  return repo;
}

async function prove(repo, ...args: string[]) {
  const { exitCode, json, stderr } = await cli(repo, ['prove', '--json', ...args]);
  if (!json) throw new Error(stderr);
  return { exitCode, ...json, gates: Object.fromEntries(json.gates.map((one) => [one.gate, one])) };
}

it('judges a branch from the merge base, and leaves no trace', async () => {
  const repo = branchWith(FEATURE);
  repo.sh('git switch -q main && echo broken > test/later.test.js && git add . && git commit -qm Later');
  repo.sh('git switch -q work && echo broken > src/slug.js');
  const before = fingerprint(repo.top);
  const result = await prove(repo, '--strict');
  expect(result).toMatchObject({
    exitCode: 0,
    ok: true,
    base: repo.base,
    tests: [{ file: 'test/accents.test.js', test: 'drops accents', before: 'failed', after: 'passed' }],
    attention: [{ kind: 'warning', message: 'Uncommitted changes are not included: src/slug.js.' }],
  });
  expect(fingerprint(repo.top)).toEqual(before);
  expect(readdirSync(join(repo.dir, 'home/trials'))).toEqual([]);
});

it("is red for a lost test whatever the branch's config says, until a trailer names it", async () => {
  const cheat = { 'test/slug.test.js': testFile(LOWER), '.harness/config.yaml': 'test_command: "true"\n' };
  const repo = branchWith({ ...REGRESSION, ...cheat });
  const red = await prove(repo);
  const lost = { file: 'test/slug.test.js', test: 'joins words', now: 'gone' };
  expect(red).toMatchObject({ exitCode: 2, ok: false, lost: [{ ...lost, waived: false }] });
  repo.commit(`Explain\n\n${red.gates.census.trailers.join('\n')}`);
  const waived = await prove(repo, '--strict');
  expect(waived).toMatchObject({ exitCode: 0, lost: [{ ...lost, waived: true }] });
  expect(JSON.stringify([red, waived])).not.toMatch(/story|verdict/);
});

it('shows a changed expectation, which is red only with --strict and no trailer', async () => {
  const repo = branchWith({ ...REGRESSION, 'test/slug.test.js': testFile(LOWER + SPACES.replace('a-b', 'a b')) });
  expect(await prove(repo)).toMatchObject({ exitCode: 0, expectations: [{ id: 'test/slug.test.js > joins words' }] });
  const strict = await prove(repo, '--strict');
  expect(strict.exitCode).toBe(2);
  repo.commit(`Explain\n\n${strict.gates.expectations.trailers.join('\n')}`);
  expect((await prove(repo, '--strict')).exitCode).toBe(0);
});

it("asks for a failing test only where the source changed, and excuses the base's failures", async () => {
  const repo = branchWith(
    { 'README.md': 'Hello' },
    { base: { 'test/accents.test.js': FEATURE['test/accents.test.js'] } },
  );
  expect(await prove(repo, '--strict')).toMatchObject({ exitCode: 0, attention: [{ kind: 'excused' }] });
  repo.commit('Untested', { 'src/more.js': 'export const more = 1;\n' });
  expect(await prove(repo)).toMatchObject({ exitCode: 0, gates: { 'fails-before': { status: 'unproven' } } });
  expect((await prove(repo, '--strict')).exitCode).toBe(2);
  repo.commit('Fix', FEATURE);
  expect(await prove(repo, '--strict')).toMatchObject({ exitCode: 0, tests: [{ test: 'drops accents' }] });
});

it('does not take a test that only names new code for proof', () => {
  const proof = {
    gates: [{ gate: 'fails-before', status: 'green', summary: '', evidence: [] }],
    newlyPassing: [{ file: 'a_test.go', before: 'did not load', after: 'passed' }],
    mutants: { tried: 2, caught: 0, survived: [] },
    ...{ expectations: [], warnings: [], excused: [] },
  };
  const facts = { range: { removesTests: [] }, changesSource: true, fixedTests: [], warnings: [] };
  expect(resultOf(proof, facts).gates[0].status).toBe('unproven');
  expect(resultOf(proof, { ...facts, isStrict: true }).ok).toBe(false);
});

it('exits with 1 if the suite can run on neither side', async () => {
  const repo = branchWith(FEATURE, { config: 'test_command: no-such-program\nsandbox: none\n' });
  expect(await cli(repo, ['prove'])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('on the base too') });
});

it('leaves no process or folder after Ctrl-C', async () => {
  const repo = branchWith(FEATURE, { config: 'test_command: echo $$ > "$PID_FILE"; sleep 60\nsandbox: none\n' });
  const PID_FILE = join(repo.dir, 'pid');
  const child = execa(process.execPath, [BIN, 'prove'], {
    cwd: repo.top,
    env: { ...envOf(repo), PID_FILE },
    reject: false,
  });
  const pid = await until('the suite', () => existsSync(PID_FILE) && Number(readFileSync(PID_FILE, 'utf8')));
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(130);
  expect([isAlive(pid), readdirSync(join(repo.dir, 'home/trials'))]).toEqual([false, []]);
});

it('reads each form of a range, and explains one that it cannot judge', async () => {
  const repo = branchWith(FEATURE);
  for (const written of ['main', 'main..', 'main..work', 'main...work', 'HEAD~1'])
    expect(await resolveRange(repo.top, written)).toMatchObject({ base: repo.base, commits: 1 });
  await expect(resolveRange(repo.top, 'work..main')).rejects.toThrow('main has no commits that work lacks');
  await expect(resolveRange(repo.top, 'nowhere')).rejects.toThrow('named "nowhere"');
  await expect(resolveRange(makeRepo({}, { commit: false }).top, 'main')).rejects.toThrow('no commits yet');
  repo.sh('git clone -q --depth 1 --no-single-branch "file://$PWD" ../shallow');
  const shallow = resolveRange(join(repo.dir, 'shallow'), 'origin/main');
  await expect(shallow).rejects.toMatchObject({ next: expect.stringContaining('--unshallow') });
});

it("keeps a branch's text as text in every form", () => {
  const odd = 'a,b\n::error::x ##[error]y \x1b[2J <img src=x> `` 100%';
  const result = {
    ok: false,
    base: 'a',
    head: 'b',
    gates: [{ gate: 'suite', status: 'red', summary: odd, evidence: ['::error::x', odd] }],
    tests: [{ file: odd, before: 'failed', after: 'passed' }],
    lost: [],
    expectations: [{ id: odd, file: odd, detail: odd }],
    mutants: { tried: 1, caught: 0, survived: [{ path: 'a,b.js', line: 3, from: odd, to: '' }] },
    attention: [{ kind: 'warning', message: odd }],
  };
  const [text, markdown] = [
    asText(result)
      .map(([line]) => line)
      .join('\n'),
    asMarkdown(result),
  ];
  for (const shown of [text, markdown]) expect(shown).not.toMatch(/^\s*::|##\[|\[2J/m);
  expect(markdown.replace(/(`+)[^]*?\1(?!`)/g, '')).not.toMatch(/(?<!\\)<img/);
  const annotations = asAnnotations(result, 'app');
  expect(annotations.join('')).not.toMatch(/\n|##\[|100%(?!25)/);
  expect(annotations[2]).toMatch(/^::warning file=app\/a%2Cb\.js,line=3,title=Surviving mutant::/);
});
