import { setTimeout as sleep } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { configSchema } from '../../src/project/config/schema.js';
import { Accounts } from '../../src/turns/accounts.js';
import { tempDir } from '../support/repo.js';

const config = configSchema.parse({ test_command: 'true' });
const runOf = (workflowId) => ({ workflowId, insist: false, waivedUntil: 0 });
const limitUntil = (resetsAt) => ({ ending: { kind: 'no-capacity', resetsAt, message: 'Out.' }, usage: null });

afterEach(() => jest.restoreAllMocks());

/** Three runs that wake together at the reset. The clock stands still, so the first turn is waited for. */
async function atTheReset() {
  const woken = [];
  const client = { workflow: { getHandle: (id) => ({ signal: async () => woken.push(id) }) } };
  const accounts = new Accounts({ dir: tempDir() }, client);
  const clock = jest.spyOn(Date, 'now').mockReturnValue(1000);
  await accounts.learn('account', limitUntil(2000), runOf('a'), config);
  expect(await accounts.enter('account', runOf('b'), config)).toMatchObject({ kind: 'wait', until: 2000 });

  clock.mockReturnValue(2000);
  const first = await accounts.enter('account', runOf('a'), config);
  const rest = Promise.all(['b', 'c'].map((id) => accounts.enter('account', runOf(id), config)));
  // Answered after the two, since the account's file is read by one at a time.
  expect(await accounts.enter('another account', runOf('d'), config)).toMatchObject({ kind: 'pass' });
  expect(await Promise.race([rest, sleep(0, 'waiting')])).toBe('waiting');
  return { accounts, first, rest, woken };
}

it('lets one run go first at the reset, and the rest once the model has answered it', async () => {
  const { accounts, first, rest, woken } = await atTheReset();
  await accounts.isBack('account', first.outage);
  first.release();
  expect(await rest).toMatchObject([{ kind: 'pass' }, { kind: 'pass' }]);
  expect(woken).toEqual(['a', 'b']);
});

it('pauses the rest again, without a turn, when the first finds that the limit still holds', async () => {
  const { accounts, first, rest } = await atTheReset();
  const until = await accounts.learn('account', limitUntil(2000), runOf('a'), config);
  first.release();
  expect(until).toBe(2000 + config.throttle_seconds * 1000);
  expect(await rest).toMatchObject(Array(2).fill({ kind: 'wait', until }));
});
