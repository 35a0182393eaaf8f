import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { briefJson } from '../../../src/backlog/describe.js';
import {
  closeBrief,
  openBriefs,
  writeTo,
  queueBrief,
  readBrief,
  readItem,
  readItems,
} from '../../../src/backlog/outbox/store.js';
import { startJob } from '../../../src/platform/jobs/index.js';
import { writeFiles } from '../../support/repo.js';
import { scene } from './scene.js';

describe('the Markdown tracker', () => {
  it('files one brief for one identity, and leaves the checkout clean', async () => {
    const { root, queue, poke, shown } = scene();
    execFileSync('git', ['init', '--quiet'], { cwd: root });
    const key = await queue('Totals are rounded twice');
    expect(await queue('Totals are rounded twice')).toBe(key);
    expect(await poke()).toBeNull();
    expect(await shown(key)).toMatchObject({ status: 'filed', reference: `.harness/backlog/${key}.md` });
    expect(readdirSync(join(root, '.harness/backlog')).sort()).toEqual(['.gitignore', `${key}.md`]);
    expect(readFileSync(join(root, '.harness/backlog', `${key}.md`), 'utf8')).toMatch(
      /column: Ready[^]*twice\n\nIt breaks\./,
    );
    expect(execFileSync('git', ['status', '--porcelain'], { cwd: root, encoding: 'utf8' })).toBe('');
  });

  it.each([
    ['deleted', (file) => rmSync(file)],
    ['marked', (file) => writeFileSync(file, readFileSync(file, 'utf8').replace('status: open', 'status: Closed'))],
    ['closed by command', async (_, outbox, key) => closeBrief(outbox, await readItem(outbox, key))],
  ])('takes a file that is %s as closed, and files the defect anew when it is back', async (_, close) => {
    const { root, outbox, brief, poke, shown } = scene();
    const first = brief('Leak');
    const key = await queueBrief(outbox, first);
    await poke();
    expect(await openBriefs(outbox)).toHaveLength(1);
    await close(join(root, (await shown(key)).reference), outbox, key);
    expect(await openBriefs(outbox)).toEqual([]);
    expect(await queueBrief(outbox, first)).toBe(key);
    expect(await queueBrief(outbox, brief('Leak'))).toBe(`${key}-2`);
    await poke();
    expect([(await shown(key)).status, (await shown(`${key}-2`)).status]).toEqual(['closed', 'filed']);
  });

  it('writes the open briefs again after git has cleaned their folder away, and not the closed ones', async () => {
    const { root, outbox, queue, poke, shown } = scene();
    const git = (...args) => execFileSync('git', args, { cwd: root });
    writeFileSync(join(root, '.harness/config.yaml'), '');
    git('init', '--quiet');
    git('add', '.');
    const keys = [await queue('One'), await queue('Two'), await queue('Done')];
    const statuses = () => Promise.all(keys.map(async (key) => (await shown(key)).status));
    await poke();
    await closeBrief(outbox, await readItem(outbox, keys[2]));
    git('clean', '-fdxq');
    expect(await statuses()).toEqual(['pending', 'pending', 'closed']);
    await poke();
    expect(await statuses()).toEqual(['filed', 'filed', 'closed']);
    expect(readdirSync(join(root, '.harness/backlog')).sort()).toEqual([
      '.gitignore',
      `${keys[0]}.md`,
      `${keys[1]}.md`,
    ]);
  });

  it('opens a brief again when its file says so', async () => {
    const { root, outbox, queue, poke, shown } = scene();
    const key = await queue('One');
    await poke();
    const file = join(root, (await shown(key)).reference);
    const text = readFileSync(file, 'utf8');
    await closeBrief(outbox, await readItem(outbox, key));
    expect((await shown(key)).status).toBe('closed');
    writeFileSync(file, text);
    expect((await shown(key)).status).toBe('filed');
  });

  it('names a damaged brief, rebuilds what else is damaged, and delivers the rest', async () => {
    const { outbox, queue, poke } = scene();
    const [lost, filed, closed] = [await queue('Lost'), await queue('Filed'), await queue('Closed')];
    await poke();
    const fresh = await queue('Fresh');
    const damaged = [
      `briefs/${lost}`,
      `receipts/${filed}`,
      `closed/${closed}`,
      `queue/${fresh}`,
      'orders/0',
      'standing-order',
      'tracker',
    ];
    writeFiles(outbox, Object.fromEntries(damaged.map((name) => [`${name}.json`, '{"for'])));
    expect(await queue('Lost')).toBe(`${lost}-2`);
    expect(await poke()).toBeNull();

    const problems = [];
    const items = (await readItems(outbox, (problem) => problems.push(problem))).map(briefJson);
    expect(items.map(({ title, status }) => `${title} ${status}`)).toEqual([
      'Closed closed',
      'Filed filed',
      'Fresh filed',
      'Lost filed',
    ]);
    expect(problems).toEqual([expect.stringContaining(`briefs/${lost}.json is damaged`)]);
  });

  it('delivers a bounded number in one sweep, and asks for the next at once', async () => {
    const { queue, poke, timer, shown } = scene({ sweep_max_entries: 1 });
    const keys = [await queue('One'), await queue('Two')];
    expect(await poke()).toBe(0);
    expect((await shown(keys[1])).status).toBe('pending');
    expect(await timer()).toBeNull();
    expect((await shown(keys[1])).status).toBe('filed');
  });

  it('reads no path that is passed off as a key', async () => {
    const { outbox, queue } = scene();
    const key = await queue('One');
    expect(await readBrief(outbox, key)).toMatchObject({ title: 'One' });
    expect(await readBrief(outbox, `../briefs/${key}`)).toBeUndefined();
  });
});

describe('sync_command', () => {
  const env = { PATH: process.env.PATH, SECRET: 'hush' };

  it('gets the brief as data, and is retried, stuck or done by its exit code', async () => {
    const sync_command =
      'cat > got.json; echo "$STORYRUN_SYNC_KEY $SECRET" >> calls; echo noise; echo T-7; exit $(cat code)';
    const { root, outbox, queue, poke, timer, sync, shown } = scene({ sync_command }, env);
    const exits = (code) => writeFileSync(join(root, 'code'), String(code));
    const standing = join(outbox, 'standing-order.json');
    const key = await queue('$(touch made) `touch made`');

    exits(75);
    await poke();
    expect(await timer()).toBeGreaterThan(0);
    expect(await shown(key)).toMatchObject({ status: 'pending', next_try_at: expect.any(String) });
    expect(statSync(standing).mode & 0o777).toBe(0o600);
    exits(3);
    expect(await sync()).toBeNull();
    await poke();
    expect(await shown(key)).toMatchObject({ status: 'stuck', problem: expect.stringContaining('exited with 3') });
    exits(0);
    await sync();
    await sync();

    expect(await shown(key)).toMatchObject({ status: 'filed', reference: 'T-7', problem: null });
    expect(readFileSync(join(root, 'calls'), 'utf8')).toBe(`${key} hush\n`.repeat(3));
    expect(JSON.parse(readFileSync(join(root, 'got.json'), 'utf8'))).toMatchObject({
      key,
      title: '$(touch made) `touch made`',
    });
    expect([existsSync(join(root, 'made')), existsSync(standing), readdirSync(join(outbox, 'orders'))]).toEqual([
      false,
      false,
      [],
    ]);
  }, 120_000);

  it('is not run again when the job of a dead sweep has filed the brief', async () => {
    const { root, outbox, queue, poke, shown } = scene({ sync_command: 'echo second' }, env);
    const key = await queue('One');
    await writeTo(outbox, 'queue', key, { format: 1, tries: 0, triedAt: 0, notBefore: 0, sent: { at: 1, write: 1 } });
    await startJob(join(outbox, 'jobs', key, '1.job'), { argv: ['echo', 'first'], cwd: root, env, timeoutMs: 60_000 });
    await poke();
    expect((await shown(key)).reference).toBe('first');
  }, 120_000);
});
