import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileNotice, noticeDeliverer } from '../../src/notifications/deliver.js';
import { desktopCommand, noticeOf, webhookBody } from '../../src/notifications/notice.js';
import { NOTICE_POLICY, attemptOf } from '../../src/outbound/protocol.js';
import { notifySchema } from '../../src/project/config/notify.js';
import { readEntries } from '../../src/run/folder/record.js';
import { initialState } from '../../src/run/state/state.js';
import { startProxy } from '../support/outer-proxy.js';
import { startWebhook } from '../support/webhook.js';

const HOSTILE = '-u "$(touch pwned)" <b>&</b> <!channel> \\n';
const message = { id: 'n1', event: 'escalated', project: 'slugs', time: 'now', title: 'A title', text: HOSTILE };

describe('what a run has to tell', () => {
  const run = (more) => ({ ...initialState({ id: 's', title: 'T', nonce: 'n', where: {}, startedAt: 0 }), ...more });
  const held = (status, code, hold = {}, more = {}) =>
    run({ hold: { status, code, message: 'Why.', ...hold }, ...more });

  it.each([
    ['completed', run({ completed: true }), 'storyrun report s'],
    ['escalated', held('escalated', 'blocked'), 'storyrun resume s'],
    ['paused', held('paused', 'capacity', { until: 3_600_000 }), '1970-01-01T01:00:00Z'],
    ['waiting', held('waiting', 'approval'), 'storyrun approve s'],
  ])('is %s, with the next step', (event, state, next) => {
    expect(noticeOf(state)).toMatchObject({ event, text: expect.stringContaining(next) });
  });

  it('is nothing while it runs, is still saving, is cancelled or is throttled for a moment', () => {
    const saving = held('escalated', 'blocked', {}, { steps: [{ id: 1, kind: 'save' }] });
    const quiet = [run({}), saving, held('cancelled', 'cancelled'), held('paused', 'throttle', { until: 15_000 })];
    expect(quiet.map(noticeOf)).toEqual([undefined, undefined, undefined, undefined]);
    expect(noticeOf(held('paused', 'throttle', { until: 300_000 }))).toBeDefined();
  });

  it('is one notice for an outage however often it is tried, and another for the next', () => {
    const keyAfter = (...endings) =>
      noticeOf(
        held(
          'paused',
          'capacity',
          { until: endings.length },
          { counter: endings.length, turns: endings.map((ending) => ({ ending })) },
        ),
      ).key;
    expect(keyAfter('no-capacity', 'no-capacity')).toBe(keyAfter('no-capacity'));
    expect(keyAfter('no-capacity', 'finished', 'no-capacity')).not.toBe(keyAfter('no-capacity'));
  });
});

describe('text stays text', () => {
  it('in Slack', () => {
    const { text, mrkdwn } = webhookBody(message, new URL('https://hooks.slack.com/services/x'), undefined);
    expect(text).toContain('&lt;b&gt;&amp;&lt;/b&gt; &lt;!channel&gt;');
    expect(mrkdwn).toBe(false);
  });

  it('on macOS, where it is no part of the script', () => {
    const argv = desktopCommand(message, 'darwin', { TERM_PROGRAM: 'Apple_Terminal' });
    expect(argv.slice(-3)).toEqual(['--', 'slugs: A title', HOSTILE]);
    expect(argv.slice(0, -1).join()).not.toContain('pwned');
  });

  it('and is not shown without a desktop, or when its owner has turned it off', () => {
    expect(desktopCommand(message, 'linux', { DISPLAY: ':0' })).toBeDefined();
    for (const platform of ['linux', 'darwin']) expect(desktopCommand(message, platform, {})).toBeUndefined();
    expect(desktopCommand(message, 'linux', { DISPLAY: ':0', STORYRUN_NO_DESKTOP: '1' })).toBeUndefined();
  });
});

describe('sending', () => {
  let root, home, webhook;
  const notice = { key: 'k', event: 'digest', title: 'A title', text: HOSTILE };
  const read = (name) => readFileSync(join(root, name), 'utf8');
  const send = (notify, { command, env, key = 'k' } = {}) =>
    fileNotice(
      home,
      { ...notice, key },
      {
        config: { notify: notifySchema.parse(notify), notify_command: command },
        env: { PATH: `${root}/bin:${process.env.PATH}`, HOOK: webhook?.url, ...env },
        root,
        record: join(root, 'record'),
      },
    );
  /** Makes the attempts that Temporal would, without the waits. Gives the outcome of each. */
  async function deliverPending() {
    const { pending, deliver } = noticeDeliverer(home);
    const outcomes = [];
    for (const id of await pending())
      for (let attempt = 1; attempt === 1 || outcomes.at(-1) === 'later'; attempt++)
        outcomes.push((await deliver(id, attemptOf(NOTICE_POLICY, attempt))).status);
    return outcomes;
  }
  const holdRun = (hold) =>
    writeFileSync(join(root, 'state.json'), JSON.stringify({ format: 1, where: {}, steps: [], turns: [], hold }));
  const failures = async () => (await readEntries(join(root, 'record'))).map(({ message }) => message).sort();

  beforeEach(() => {
    root = mkdtempSync(join(tmpdir(), 'storyrun-notices-'));
    home = { dir: join(root, 'home') };
    for (const folder of ['bin', 'record']) mkdirSync(join(root, folder));
    for (const name of ['notify-send', 'osascript'])
      writeFileSync(join(root, 'bin', name), `#!/bin/sh\nprintf '%s\\n' "$@" >> '${root}/desktop'\n`, { mode: 0o755 });
  });
  afterEach(() => {
    webhook?.close();
    rmSync(root, { recursive: true, force: true });
  });

  it("posts through the shell's proxy, not the one that the config sets for jobs", async () => {
    const [shells, jobs] = [await startProxy(), await startProxy()];
    const config = {
      notify: notifySchema.parse({ webhook: 'https://hooks.invalid' }),
      env: { HTTPS_PROXY: jobs.address },
    };
    // A call that has been answered is tried only once.
    holdRun(null);
    const sender = { config, env: { HTTPS_PROXY: shells.address }, root, runDir: root };
    await fileNotice(home, { ...notice, event: 'escalated' }, sender);
    await deliverPending();
    for (const proxy of [shells, jobs]) proxy.close();
    expect([shells.asked, jobs.asked]).toMatchObject([[{ host: 'hooks.invalid:443' }], []]);
  });

  it.each([
    ['escalated', { status: 'escalated', code: 'blocked' }, 2],
    ['escalated', null, 1],
    ['completed', null, 2],
  ])('after a failure, repeats a notice of %s for a run held by %j so that %i go out', async (event, hold, count) => {
    webhook = await startWebhook([503]);
    holdRun(hold);
    const config = { notify: notifySchema.parse({ webhook: webhook.url }) };
    await fileNotice(home, { ...notice, event }, { config, env: {}, root, runDir: root });
    await deliverPending();
    expect(webhook.received).toHaveLength(count);
  });

  it('reaches each channel once, however often it is asked, and keeps no environment', async () => {
    webhook = await startWebhook([503]);
    const more = {
      command: 'cat >> input; printf %s "$STORYRUN_NOTICE_TEXT" >> text',
      env: { DISPLAY: ':0', TERM_PROGRAM: 'x' },
    };
    await Promise.all([send({ webhook: '${HOOK}' }, more), send({ webhook: '${HOOK}' }, more)]);
    const [id] = readdirSync(join(home.dir, 'notices/pending'));
    expect(statSync(join(home.dir, 'notices/pending', id, 'envelope.json')).mode & 0o777).toBe(0o600);
    await deliverPending();
    await send({ webhook: '${HOOK}' }, more);
    await deliverPending();

    expect(JSON.parse(read('input'))).toEqual({ event: 'digest', title: 'A title', text: HOSTILE });
    expect(read('text')).toBe(HOSTILE);
    expect(read('desktop').match(/A title/g)).toHaveLength(1);
    if (process.platform === 'linux')
      expect(read('desktop')).toContain('&lt;b&gt;&amp;&lt;/b&gt; &lt;!channel&gt; \\\\n');
    expect(existsSync(join(root, 'pwned'))).toBe(false);
    expect(webhook.received.map(({ body }) => body.id)).toEqual([id, id]);
    expect(webhook.received[1].body).toMatchObject({ format: 1, event: 'digest', text: HOSTILE });
    expect(readdirSync(join(home.dir, 'notices/pending'))).toEqual([]);
    expect(await failures()).toEqual([]);
  });

  it('gives up on what hangs or refuses, and says so without the address', async () => {
    webhook = await startWebhook([404, null]);
    await send({ webhook: '${HOOK}' }, { command: 'echo "cannot post to $HOOK" >&2; exit 7' });
    expect(await deliverPending()).toEqual(['needs-person']);
    await send({ webhook: '${HOOK}', timeout_seconds: 1 }, { command: 'sleep 600', key: 'second' });
    await send({ webhook: '${UNSET}' }, { key: 'third' });
    await deliverPending();
    expect(await failures()).toEqual([
      'The webhook failed for "A title": UNSET is not set in the shell that started the run',
      'The webhook failed for "A title": it answered HTTP 404',
      'The webhook failed for "A title": no answer came in 1 s',
      'notify_command failed for "A title": it exited with code 7: cannot post to [masked HOOK]',
      'notify_command failed for "A title": it was ended after 1 s',
    ]);
  });

  it('tries a failing webhook seven times, and logs each channel once', async () => {
    webhook = await startWebhook(Array(8).fill(503));
    await send({ webhook: '${HOOK}' }, { command: 'exit 7' });
    expect(await deliverPending()).toEqual([...Array(6).fill('later'), 'needs-person']);
    expect(webhook.received).toHaveLength(7);
    expect(await failures()).toEqual([
      'The webhook failed for "A title": it answered HTTP 503',
      'notify_command failed for "A title": it exited with code 7',
    ]);
  });

  it('sends only what was asked for', async () => {
    await send({ on: ['completed'] }, { command: 'echo first >> told' });
    await send({ on: ['digest'] }, { command: 'echo second >> told', key: 'second' });
    await deliverPending();
    expect(read('told')).toBe('second\n');
  });
});
