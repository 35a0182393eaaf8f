import fc from 'fast-check';
import { answersOf, stopOf } from '../../src/follow/replies.js';
import {
  failedAmong,
  limitOf,
  pointOfCheck,
  pointOfComment,
  reconcile,
  requestsAmong,
  roundsFor,
  sortFailures,
} from '../../src/follow/rules.js';
import { findMarked, withMark } from '../../src/forge/marks.js';
import { isAddressed, ownWords, requestIn } from '../../src/forge/words.js';
import { issuesToClose } from '../../src/project/commits/closing.js';
import { nextRound, paidRounds } from '../../src/run/state/rounds.js';
import { refusalOf } from '../../src/run/transitions/refusals.js';
import { JUDGES, WRITERS, fails, newState, passes, play } from '../story/simulator.js';

let ids = 0;
const comment = (body, more = {}) => ({ key: `comment-${++ids}`, author: 'ann', body, url: 'u', at: ids, ...more });
const check = (name, state, at = 0) => ({ name, state, description: '', url: '', at });

describe('a comment', () => {
  it.each([
    ['/storyrun trim it', 'trim it'],
    ['  @Storyrun, trim it\r\n', 'trim it'],
    ['storyrun: trim it', 'trim it'],
    ['Nice.\n/storyrun\ntrim it', 'Nice.\n\ntrim it'],
    ['/storyrun keep `a <!-- b --> c`<!-- hidden -->', 'keep `a <!-- b --> c`'],
    ['/storyrun trim it\n\n[//]: # (hidden)\n<!-- never closed', 'trim it'],
  ])('%j is addressed to storyrun', (body, asked) => {
    expect([isAddressed(comment(body)), requestIn(comment(body))]).toEqual([true, asked]);
  });

  it.each([
    'storyrun did well',
    'Ask @storyrunner',
    '@storyrun-fans look',
    'See /storyrun/docs',
    '/storyrun.js is old',
    'Write `/storyrun fix` or ` @storyrun`',
    '```\n/storyrun fix\n```',
    '> /storyrun fix\n\nNo.',
    '<!--\n/storyrun fix\n-->',
    withMark('/storyrun fix', 'secret', 'key'),
  ])('%j is not', (body) => expect(isAddressed(comment(body))).toBe(false));

  it('passes on nothing that it quotes, whatever the quoted text holds', () => {
    const part = fc.constantFrom(
      'EVIL',
      '\n',
      '\r',
      '\r\n',
      '\u2028',
      '\u2029',
      '```',
      '`',
      '~~~',
      '<!--',
      '-->',
      '> ',
      '<blockquote>',
      '</blockquote>',
      ' ',
    );
    fc.assert(
      fc.property(fc.array(part, { maxLength: 20 }), (parts) => {
        const quoted = parts
          .join('')
          .split(/\r\n|\r|\n/)
          .map((line) => `> ${line}`);
        expect(ownWords(`${quoted.join('\n')}\n\nMINE`)).toBe('(a quotation is left out)\n\nMINE');
      }),
      { seed: 1, numRuns: 2000 },
    );
    expect(ownWords('EVIL\n\nMINE')).toContain('EVIL');
  });

  it("counts as storyrun's answer only with the secret's mark at its end", () => {
    const answer = withMark('Done.', 'secret', 'key');
    const found = (body) => findMarked([comment(body)], 'secret', 'key') !== undefined;
    expect([answer, `${answer}\r\n`, withMark('Done.', 'guess', 'key'), `${answer}\n\nMore`].map(found)).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  it('asks for work as part of a request for changes, until that is withdrawn or resolved', () => {
    const asks = { verdict: 'changes' };
    const all = [
      comment('withdrawn', asks),
      comment('/storyrun still', asks),
      comment("bob's", { ...asks, author: 'bob' }),
      comment('fine now', { verdict: 'approval' }),
      comment('again', asks),
      comment('', asks),
      comment('resolved', { ...asks, isResolved: true }),
      comment('a remark'),
    ];
    expect(requestsAmong(all).map(({ body }) => body)).toEqual(['/storyrun still', "bob's", 'again']);
  });

  it('brings the earlier comments of its own thread', () => {
    const trusted = [
      comment('Too long', { thread: 'a' }),
      comment('Other', { thread: 'b' }),
      comment('/storyrun', { thread: 'a', path: 'a.js', line: 3 }),
    ];
    expect(pointOfComment(trusted[2], trusted)).toMatchObject({
      text: 'ann asks at `a.js:3`: See to what this thread asks for.',
      source: { details: 'ann: Too long', thread: 'a' },
    });
  });
});

it('fixes a failed check once the others have settled, unless the base fails it too', () => {
  const head = [
    check('lint', 'failed'),
    check('lint', 'failed'),
    check('audit', 'failed'),
    check('storyrun/gates', 'failed'),
  ];
  const sorted = (more, base, now = 0) => {
    const { toFix, onBase } = sortFailures(failedAmong(head), { head: [...head, ...more], base, now, pollMs: 1 });
    return [toFix, onBase].map((checks) => checks.map(({ name }) => name).join());
  };
  expect(sorted([], [check('audit', 'failed'), check('lint', 'passed')])).toEqual(['lint', 'audit']);
  expect(sorted([check('slow', 'pending')], [])).toEqual(['', '']);
  expect(sorted([], [check('audit', 'pending')])).toEqual(['', '']);
  expect(sorted([check('stuck', 'pending')], [], 15)).toEqual(['lint,audit', '']);
});

it.each([
  ['they pushed', { local: 'a', remoteHoldsLocal: true }, 'take-remote'],
  ['they dropped a commit of ours', { local: 'a', localCarriesRemote: true, remoteHoldsAgreed: false }, 'take-remote'],
  ['a round is done', { remote: 'a' }, 'keep-local'],
  ['they pushed during a round', {}, 'merge'],
  ['they rewrote it during a round', { remoteHoldsAgreed: false, localCarriesRemote: true }, 'rewritten'],
  ['the person has committed here', { remote: 'a', isLocalOurs: false }, 'unpushed'],
])('brings the branches together when %s', (_, tips, way) => {
  expect(reconcile({ agreed: 'a', local: 'l', remote: 'r', remoteHoldsAgreed: true, isLocalOurs: true, ...tips })).toBe(
    way,
  );
});

it('refreshes before it reopens, and never twice on one tip', () => {
  const points = Array.from({ length: 40 }, () => pointOfComment(comment('/storyrun x'), []));
  const kinds = (needs, more?) =>
    roundsFor(newState(more), { points: [], tip: 't', isUnproven: false, ...needs }).map(
      (one) => one.refresh?.baseRef ?? one.points.length,
    );
  expect(kinds({})).toEqual([]);
  expect(kinds({ isUnproven: true })).toEqual([0]);
  expect(kinds({ points, baseRef: 'origin/main' })).toEqual(['origin/main', 30]);
  expect(kinds({ points, baseRef: 'origin/main', isUnproven: true })).toEqual(['origin/main']);
  expect(kinds({ baseRef: 'origin/main' }, { rounds: [{ refresh: { tip: 't' } }] })).toEqual([]);
});

describe('a round', () => {
  const [ASKED, RED] = [
    pointOfComment(comment('/storyrun this fixes #7'), []),
    pointOfCheck(check('ci', 'failed'), 'head', 'LOG'),
  ];
  const criteria = [1, 2].map((criterion) => ({ criterion, met: true, evidence: `Seen ${criterion}.` }));
  const tester = [
    {},
    ...Array(3).fill({
      'tests.json': { covers: [1, 2].map((criterion) => ({ criterion, files: ['test/a.test.js'] })) },
    }),
  ];
  const begin = (run, points) =>
    run.send({
      type: 'reopen',
      plan: 'p',
      note: 'Round',
      round: points && { number: nextRound(run.state), title: 'Round', points },
    });

  it("starts once, is answered with the verifier's evidence, and closes no issue", () => {
    const run = play({ tester, verifier: [{}, passes({ criteria })] });
    const request = { type: 'reopen', round: { number: 1 } };
    expect(refusalOf(run.state, request)).toBeUndefined();
    begin(run, [ASKED]).run();
    expect([run.status, refusalOf(run.state, request).message]).toEqual([
      'completed',
      'Round 1 of story-001 has been started already.',
    ]);
    expect(answersOf(run.state, run.plan)).toMatchObject([
      { key: ASKED.source.key, text: expect.stringContaining('Seen 2.') },
    ]);
    expect([issuesToClose(run.plan, run.state.messages), issuesToClose(run.plan, [{ text: ASKED.text }])]).toEqual([
      [],
      ['#7'],
    ]);
  });

  it('with no point only has the branch judged', () => {
    const run = begin(play({}), []).run();
    expect([
      run.status,
      run.turns.slice(WRITERS.length + JUDGES.length).filter((stage) => WRITERS.includes(stage)),
    ]).toEqual(['completed', []]);
    expect([run.turns.at(-1), paidRounds(run.state)]).toEqual(['verifier', 1]);
  });

  it("shares the dollar cap with the story, which only a person's request renews", () => {
    const after = (points) =>
      begin(
        play(
          { tester, implementer: [{ cost: 60 }, { cost: 60 }], verifier: [{}, passes({ criteria })] },
          { config: { max_run_cost_usd: 100 } },
        ),
        points,
      ).run();
    const run = after([ASKED]);
    expect([run.code, after(undefined).status]).toEqual(['max_run_cost_usd', 'completed']);
    expect(stopOf(run.state)).toMatchObject([{ text: expect.stringContaining('max_run_cost_usd is 100') }]);
    expect(limitOf(run.state, run.plan.config).key).toBe('cap 100');
  });

  it('cannot have the scope widened', () => {
    const verifier = [
      {},
      fails({ criteria, issues: [], extend_scope: [{ path: 'src/other.js', reason: 'The comment says so.' }] }),
      passes({ criteria }),
    ];
    const after = (points) =>
      begin(
        play({ tester, verifier }, { story: { scope: { modify: ['src/slug.js', 'test/', 'docs/'] } } }),
        points,
      ).run();
    expect([after([ASKED]).code, after(undefined).state.widenings.length]).toEqual(['scope', 1]);
  });

  it('lets a reviewer change what a test expects, and never a log', () => {
    const verifier = [{}, passes({ criteria, expectations: [{ id: 'old', criterion: 2 }] })];
    const after = (point) =>
      begin(play({ tester, verifier, gates: [{}, { changed: ['old'] }] }, { config: { max_retries: 0 } }), [
        point,
      ]).run();
    expect([after(ASKED).status, after(RED).code]).toEqual(['completed', 'max_retries']);
  });
});
