import { parse } from 'yaml';
import { guardRulesFor } from '../../src/agents/guard/stage-rules.js';
import { changeGate } from '../../src/gates/change/index.js';
import { scopeGate } from '../../src/gates/scope/index.js';
import { choreMessage } from '../../src/project/commits/message.js';
import { suggestScope, scopeOf } from '../../src/project/stories/scope.js';
import { decideStrays, isWorthTrying, neededAmong, ownerInstead } from '../../src/story/stray-edits.js';
import { Simulator } from './simulator.js';

const planWith = (story = {}, config = {}) =>
  new Simulator({}, { story, config: { blocked_paths: ['deploy/'], ...config } }).plan;
const SCOPE = { modify: ['src/', 'test/', 'docs/'], do_not_modify: ['src/url.js (others parse it)', 'src/old/'] };
const plan = planWith({ scope: SCOPE });
const writers = plan.pipeline.stages.slice(0, 3);
const [implementer, tester, documenter] = writers;
const changed = (...paths: string[]) => paths.map((path) => ({ path, kind: 'modified' as const }));

describe('what happens to a stray edit', () => {
  it.each([
    ['expectation', 'test/a.test.js', { outcome: 'kept' }],
    ['area', 'src/a.js', { outcome: 'handed-over', owner: 'implementer' }],
    ['area', 'test/new.test.js', { outcome: 'handed-over', owner: 'tester' }],
    ['outside', 'lib/a.js', { outcome: 'referred' }],
    ['left-alone', 'src/url.js', { outcome: 'referred' }],
    ['blocked', 'deploy/run.sh', { outcome: 'referred' }],
    ['harness', '.harness/config.yaml', { outcome: 'undone' }],
  ] as const)('on the ground %s, %s is undone, or else %j', (ground, path, ifNeeded) => {
    const fates = (needed: string[]) => decideStrays([{ path, ground }], needed, scopeOf(plan), writers);
    expect(fates([])).toMatchObject([{ outcome: 'undone', paths: [path] }]);
    expect(fates([path])).toMatchObject([{ ...ifNeeded, paths: [path] }]);
    expect(isWorthTrying({ path, ground })).toBe(ground !== 'harness');
  });

  it('is told once for many files, except where the verifier may open each alone', () => {
    const strays = ['lib/a.js', 'lib/b.js'].map((path) => ({ path, ground: 'outside' as const }));
    const groups = (needed: string[]) => decideStrays(strays, needed, scopeOf(plan), writers).map(({ paths }) => paths);
    expect(groups([])).toEqual([['lib/a.js', 'lib/b.js']]);
    expect(groups(['lib/a.js', 'lib/b.js'])).toEqual([['lib/a.js'], ['lib/b.js']]);
  });

  it.each([
    [implementer, 'lib/a.js', undefined],
    [implementer, 'test/a.test.js', undefined],
    [tester, 'test/a.test.js', undefined],
    [tester, 'lib/a.js', 'implementer'],
    [documenter, 'test/a.test.js', 'tester'],
  ])('goes to its owner once the scope is wider, if it is not its author’s to make (%#)', (author, path, owner) => {
    expect(ownerInstead(scopeOf(plan, [{ path }]), author, path, writers)?.name).toBe(owner);
  });
});

describe('finding the edits that the work needs', () => {
  const ALL = ['a', 'b', 'c', 'd'];
  async function sift(isGreen: (kept: string[]) => boolean, claims = []) {
    const asked: string[] = [];
    const needed = await neededAmong(ALL, claims, async (paths, dropped, test) => {
      asked.push([paths.join(''), test].filter(Boolean).join(' by '));
      const kept = ALL.filter((path) => !dropped.includes(path));
      return isGreen(kept) && !isGreen(kept.filter((path) => !paths.includes(path)));
    });
    return { needed, asked };
  }

  it('asks once when none is needed, or the work is red with them too', async () => {
    expect(await sift(() => true)).toEqual({ needed: [], asked: ['abcd'] });
    expect(await sift(() => false)).toEqual({ needed: [], asked: ['abcd'] });
  });

  it('splits only a set that is needed', async () => {
    expect(await sift((kept) => kept.includes('c'))).toEqual({ needed: ['c'], asked: ['abcd', 'ab', 'cd', 'c', 'd'] });
  });

  it('keeps both of two that need each other, and one of two that can stand in for each other', async () => {
    expect((await sift((kept) => kept.includes('a') && kept.includes('d'))).needed).toEqual(['a', 'd']);
    expect((await sift((kept) => kept.includes('a') || kept.includes('d'))).needed).toEqual(['d']);
  });

  it('tries a claim by its test first, and does not take it on trust', async () => {
    const claims = [{ paths: ['b', 'unchanged'], test: 't' }];
    expect(await sift((kept) => kept.includes('b'), claims)).toEqual({ needed: ['b'], asked: ['b by t', 'acd'] });
    expect((await sift(() => true, claims)).needed).toEqual([]);
  });
});

describe('the candidate', () => {
  it('has to change something', () => {
    expect(changeGate.judge({ changes: changed('src/a.js'), isReopened: false }).status).toBe('green');
    expect(changeGate.judge({ changes: [], isReopened: false }).status).toBe('red');
    expect(changeGate.judge({ changes: [], isReopened: true })).toMatchObject({
      status: 'red',
      summary: expect.stringContaining('last delivery'),
    });
  });

  it.each(['deploy/run.sh', '.harness/config.yaml', 'src/url.js', 'lib/a.js'])('may not change %s', (path) => {
    expect(scopeGate.judge({ ownChanges: changed('src/a.js'), plan, widenings: [] }).status).toBe('green');
    expect(scopeGate.judge({ ownChanges: changed('src/a.js', path), plan, widenings: [] })).toMatchObject({
      status: 'red',
      evidence: [expect.stringContaining(path)],
    });
  });

  it('may change what the verifier opened, unless it is blocked', () => {
    const status = (path: string) => scopeGate.judge({ ownChanges: changed(path), plan, widenings: [{ path }] }).status;
    expect(['lib/a.js', 'deploy/run.sh'].map(status)).toEqual(['green', 'red']);
  });

  it('has a one-line message in which the title stays text', () => {
    expect(choreMessage(plan, 'Costs $& and\n{id}')).toBe('story-001: Costs $& and {id}');
  });
});

describe('the scope to paste', () => {
  it.each([
    [SCOPE, 'lib/a.js'],
    [SCOPE, 'src/url.js'],
    [{ do_not_modify: SCOPE.do_not_modify }, 'src/url.js'],
    [{ modify: ['test/'], do_not_modify: SCOPE.do_not_modify }, 'src/url.js'],
  ])('turns the gate green, and keeps closed what was not asked for (%#)', (scope, path) => {
    const before = planWith({ scope });
    const after = planWith(parse(suggestScope(before, [path])!));
    expect(
      [before, after].map((one) => scopeGate.judge({ ownChanges: changed(path), plan: one, widenings: [] }).status),
    ).toEqual(['red', 'green']);
    expect(scopeGate.judge({ ownChanges: changed('src/old/a.js'), plan: after, widenings: [] }).evidence).toEqual([
      expect.stringContaining('leaves alone'),
    ]);
  });

  it('points at the config for a blocked path', () => {
    const cure = suggestScope(plan, ['deploy/run.sh'])!;
    expect(cure).toContain('blocked_paths');
    expect(parse(cure)).toBeNull();
  });
});

describe("a stage's guard", () => {
  it('refuses the whole suite only to a stage that is not declared to run it', () => {
    expect(guardRulesFor(plan, implementer).suiteCommands).toEqual([]);
    expect(guardRulesFor(plan, tester).suiteCommands).toEqual([plan.config.test_command]);
  });

  it('closes blocked paths and the harness, and leaves the scope to the check after the turn', () => {
    const { blocked, open } = guardRulesFor(plan, documenter);
    expect(blocked).toEqual(expect.arrayContaining(['deploy/', '.harness/']));
    expect(blocked).not.toContain('src/url.js');
    expect(open).toEqual(['docs/architecture.md', '.harness/docs/']);
    expect(guardRulesFor(planWith({}, { blocked_paths: ['docs/'] }), documenter).open).toEqual(['.harness/docs/']);
  });

  it("adds up the pipeline's rules, the config's and the config's for that stage", () => {
    const guard = (name: string) => ({ deny_commands: [name], deny_paths: [`${name}/`] });
    const strict = planWith({}, { guard: guard('all'), stages: { tester: { guard: guard('own') } } });
    const rules = guardRulesFor(strict, { ...tester, guard: guard('pipeline') });
    expect(rules.denyCommands).toEqual(['pipeline', 'all', 'own']);
    expect(rules.blocked).toEqual(expect.arrayContaining(['pipeline/', 'all/', 'own/']));
    expect(guardRulesFor(strict, implementer).denyCommands).toEqual(['all']);
  });
});
