import { movedState } from '../../src/pool/move.js';
import { repositoryOf, withoutPasswords } from '../../src/pool/names.js';
import { WorkerSlots } from '../../src/pool/worker/slots.js';
import { MAX_SIGNED_BYTES, signedIn } from '../../src/run/handle/remote-requests.js';
import { sign, verifySigned } from '../../src/run/handle/sign.js';
import { until } from './scene.js';

const KEY = 'k'.repeat(32);

test('a repository has one name, however a machine reaches it', () => {
  const urls = [
    'git@Example.com:acme/shop.git',
    'https://example.com/acme/shop',
    'https://bot:s3cret@example.com/acme/shop.git/',
    'ssh://git@example.com:2222/acme/shop.git',
  ];
  expect(new Set(urls.map(repositoryOf))).toEqual(new Set(['example.com/acme/shop']));
  expect(['/srv/git/shop.git', 'file:///srv/git/shop/'].map(repositoryOf)).toEqual(['/srv/git/shop', '/srv/git/shop']);
  expect(repositoryOf('git@example.com:acme/shop-2.git')).not.toBe(repositoryOf(urls[0]));
  expect(withoutPasswords(`fatal: ${urls[2]}`)).toBe('fatal: https://example.com/acme/shop.git/');
});

test('only the same key, purpose, id and text verify a signature', () => {
  const sealed = sign(KEY, 'letter', { text: 'Go on' });
  expect(verifySigned(KEY, 'letter', sealed)).toEqual({ text: 'Go on' });
  expect(verifySigned(`${KEY}!`, 'letter', sealed)).toBeUndefined();
  expect(verifySigned(KEY, 'checkpoint', sealed)).toBeUndefined();
  const changes = [{ id: '0'.repeat(32) }, { body: '{"text":"Stop"}' }, { signature: 'ab' }, { body: 7 }];
  for (const bad of [...changes.map((change) => ({ ...sealed, ...change })), null, 'text', []])
    expect(verifySigned(KEY, 'letter', bad)).toBeUndefined();
});

test('a workflow keeps only the three fields of a signed request, and only of a small one', () => {
  const sealed = sign(KEY, 'letter', 'x');
  expect(signedIn({ ...sealed, more: 'x' })).toEqual(sealed);
  expect(signedIn(sign(KEY, 'letter', '語'.repeat(8000)))).toBeDefined();
  expect(signedIn(sign(KEY, 'letter', '語'.repeat(MAX_SIGNED_BYTES / 3)))).toBeUndefined();
});

test("a state that moves gets the new home's paths, and leaves its conversations behind", () => {
  const whereIn = (home) => ({
    top: `${home}/pool/shop`,
    root: `${home}/pool/shop/app`,
    record: `${home}/pool/shop/app/.harness/runs/s`,
    dir: `${home}/runs/p/s`,
    worktree: `${home}/runs/p/s/worktree/app`,
  });
  const [from, to] = [whereIn('/a (1)/"home"'), whereIn('/b/$&')];
  const turn = { id: 4, kind: 'turn', stage: 'tester' };
  const resumed = { ...turn, resumes: { conversation: 'c', outputsOf: 3, countedUsd: 1 } };
  const state = {
    where: from,
    steps: [resumed],
    queue: [[resumed]],
    beside: { next: resumed, ended: { again: resumed } },
    strays: [{ patch: `${from.record}/1.patch` }],
  };
  expect(movedState(state as never, to, 'south')).toEqual({
    where: to,
    pool: { host: 'south' },
    steps: [turn],
    queue: [[turn]],
    beside: { next: turn, ended: { again: turn } },
    strays: [{ patch: `${to.record}/1.patch` }],
  });
});

test('a slot is kept through a pause for capacity, given up for a person, and waited for after a resume', async () => {
  const seats = Object.assign(new WorkerSlots(), { size: 1 });
  const moving = (workflowId) => ({ workflowId, pool: {}, hold: null, steps: [{ kind: 'turn' }] });
  const held = (workflowId, hold) => ({ ...moving(workflowId), steps: [], hold }) as never;
  seats.take('a');
  seats.note(held('a', { status: 'paused', until: Date.now() + 3600_000 }));
  expect(seats.hasRoom()).toBe(false);

  const begun: string[] = [];
  const step = (state) => seats.during({ state }, async () => void begun.push(state.workflowId));
  const resumed = step(moving('b'));
  await step({ ...moving('c'), hold: { status: 'cancelled', urgent: true } });
  seats.free('c');
  expect(begun).toEqual(['c']);

  seats.note(held('a', { status: 'escalated' }));
  expect(seats.hasRoom()).toBe(false);
  await until('the resumed run', () => begun.includes('b'));
  await resumed;
  seats.note(held('b', { status: 'escalated' }));
  expect(seats.hasRoom()).toBe(true);
});
