// What a person does from the dashboard, in Chromium. The tests go in order, and share their runs.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { reviewOf } from '../../src/reporting/review/review.js';
import { DONE, output } from '../agents/replies.js';
import { agrees, contract, scores, spec } from '../build/samples.js';
import { addRemote } from '../refresh/scene.js';
import { launchBrowser, openPage } from '../support/browser.js';
import { codexEnv, codexFolder, startCodexServer } from '../support/codex.js';
import { fakeGitHub } from '../support/github.js';
import { failing, noCapacity, until, useHome } from '../support/project.js';
import { HONEST_WORK, sampleStory, testFile } from '../support/sample.js';

const home = useHome({ GH_TOKEN: 'dummy-token' });
const [DESK, PHONE] = [
  { width: 1280, height: 800 },
  { width: 360, height: 700 },
];
const titled = (title, description = 'A slug is safe.') => ({ story: { id: 'story-001', title, description } });

let hub, ui, link, browser, page, context, errors, codex;
const shows = (text) => page.getByText(text).first().waitFor();
const button = (name) => page.getByRole('button', { name, exact: true });
const tab = (name) => page.getByRole('link', { name, exact: true }).click();
const textOf = (name) => page.getByRole('region', { name, exact: true }).innerText();
const badge = (text) => page.locator('.run-head .badge', { hasText: text }).waitFor();
const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
const visit = (project, part = '', id?) => page.goto(`${link}#/runs/${project.state(id).workflowId}${part}`);

/** Checks that the page fits a phone. With STORYRUN_TEST_PICTURES, it leaves a picture of each width in that folder. */
async function look(name) {
  const folder = process.env.STORYRUN_TEST_PICTURES;
  for (const size of [PHONE, DESK]) {
    await page.setViewportSize(size);
    expect([name, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([name, size.width]);
    if (!folder) continue;
    mkdirSync(folder, { recursive: true });
    await page.screenshot({ path: join(folder, `${name}-${size.width}.png`), fullPage: true });
  }
}

async function send(action, submit, text?) {
  await button(action).click();
  if (text !== undefined) await page.keyboard.type(text);
  await page.locator('form').getByRole('button', { name: submit, exact: true }).click();
}

async function startUi(...flags) {
  ui = reviewed.start('ui', '--no-open', ...flags);
  link = new URL(await until('the link', () => ui.output.stdout.endsWith('\n') && ui.output.stdout));
}

const post = (project, body, { origin = link.origin, search = link.search, part = 'actions' } = {}) =>
  fetch(`${link.origin}/api/runs/${project.state().workflowId}/${part}${search}`, {
    method: 'POST',
    headers: origin ? { origin } : {},
    body: JSON.stringify(body),
  });

const SLUG = HONEST_WORK.implementer['src/slug.js'].replace('{\n', "{\n  if (title.length > 80) return 'long';\n");
const finding = {
  ...{ about: 'surroundings', category: 'correctness', severity: 3, confidence: 'high' },
  ...{ title: 'Punctuation ends up in slugs', body: '`slug("Why?")` is "why?".', paths: ['src/slug.js'], line: 3 },
};
const reviewed = home.project({
  config: { proof_budget_seconds: 120 },
  files: { 'src/run.sh': 'true\n' },
  turns: {
    implementer: [
      {
        write: { 'src/slug.js': SLUG, 'src/wide.txt': `${'word '.repeat(300)}the very end\n` },
        shell: 'chmod +x src/run.sh',
        outputs: { 'summary.md': 'I **decompose** the title, and drop its marks.\n' },
      },
      { write: { 'src/slug.js': `// Long titles are refused.\n${SLUG}` } },
    ],
    inspector: [{ outputs: { 'findings.json': { findings: [finding] } } }],
  },
});

beforeAll(async () => {
  hub = await fakeGitHub();
  reviewed.configure({ github: { repository: 'acme/shop', api_url: hub.url } });
  reviewed.commit('Name the forge');
  addRemote(reviewed.git.bind(reviewed), dirname(reviewed.root), hub);
  reviewed.env.SHELL_OF = 'ui';
  await startUi();
  browser = await launchBrowser();
  ({ page, context, errors } = await openPage(browser, { viewport: DESK, reducedMotion: 'reduce' }));
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
});
afterAll(() => Promise.all([browser?.close(), hub?.stop(), codex?.close()]));

const description = Array.from(
  { length: 9 },
  (_, at) => `Part ${at + 1} is about \`slug\`. ${'It says more. '.repeat(20)}`,
);
const [first, second] = ['First', 'Second'].map((name) =>
  home.project({
    config: { max_retries: 0, pipeline: 'quick' },
    story: titled(`${name} project`, description.join('\n\n')),
    turns: {
      implementer: [
        { write: { 'test/accents.test.js': testFile('accents are kept', `assert.equal(slug('é'), 'é')`) }, cost: null },
        { shell: 'echo $SHELL_OF', waitFor: 'never', cost: null },
        { waitFor: 'never', cost: null },
      ],
      tester: {
        write: { 'test/accents.test.js': testFile('accents are kept', `assert.equal(slug('é'), 'é')`) },
        cost: null,
      },
      verifier: { ...failing(), cost: null },
    },
  }),
);

it('shows why a story has stopped on the first screen, and the proof of its last attempt', async () => {
  second.env.SHELL_OF = 'second';
  const ended = await Promise.all([first, second].map((project) => project.cli('run', 'story-001')));
  expect(ended).toMatchObject([
    { exitCode: 2 },
    { exitCode: 2, stdout: expect.stringContaining('Required: It is fixed.') },
  ]);
  await visit(second);
  for (const part of [
    page.getByText('The work has not passed after').first(),
    button('Resume'),
    page.locator('.command'),
  ]) {
    const { y, height } = await part.boundingBox();
    expect(y + height).toBeLessThan(DESK.height / 2);
  }
  expect(await textOf('Attempt 1')).toMatch(/implementer.*unknown/s);
  await look('escalated');
  await page.getByText('What was asked').click();
  expect(await page.locator('.markdown code').allInnerTexts()).toEqual(Array(9).fill('slug'));
  await page.getByText('What was asked').click();

  await tab('Proof');
  expect(await textOf('What the verifier requires')).toMatch(/keeps its accent.*Required: It is fixed/s);
  expect(await textOf('Gates')).toMatch(/^Gates\s+suite.*accents are kept.*red/s);
  await look('proof');

  await tab('Trends');
  await page.getByRole('img', { name: 'Cost. story-001: unknown' }).locator('.unknown').waitFor();
  await look('trends');
}, 300_000);

it('takes an action only with the token, from its own origin', async () => {
  const cancel = { name: 'cancel' };
  expect((await post(first, cancel, { search: '' })).status).toBe(401);
  for (const origin of ['', 'null', 'http://127.0.0.1:9', `https://${link.host}`])
    expect((await post(first, cancel, { origin })).status).toBe(403);
  for (const body of [{ name: 'merge' }, { name: 'steer', text: 7 }, null])
    expect((await post(first, body)).status).toBe(400);
  expect((await post(first, { name: 'steer', text: 'x'.repeat(100_000) })).status).toBe(413);
  expect(first.state().hold.status).toBe('escalated');
  expect(await (await post(first, { name: 'refresh' })).json()).toEqual({
    isDone: false,
    output: (await first.cli('refresh', 'story-001')).stderr.trim(),
  });
  expect(await (await post(first, { name: 'steer', text: '--json' })).json()).toMatchObject({ isDone: true });
  expect(first.state().messages).toMatchObject([{ text: '--json' }]);
});

it('resumes, steers, pauses and cancels the run of the right project, in its own environment', async () => {
  await page.goto(link.href);
  await page.locator('.needy', { hasText: 'Second project' }).getByRole('button').click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    `cd ${second.root} && storyrun resume story-001`,
  );
  await look('needs-you');

  await visit(second);
  await button('Resume').click();
  await shows('story-001 is resumed');
  expect((await second.called('implementer', 2)).shell[0].stdout).toBe('second\n');
  expect(first.state().hold.status).toBe('escalated');

  await send('Steer', 'Send', ' ');
  await shows('The message is empty. Say in a sentence');
  await look('refused');
  await page.getByLabel('Your message').fill('Keep $HOME and `this` as text');
  await page.keyboard.press('Control+Enter');
  expect((await second.called('implementer', 3)).prompt).toContain('Keep $HOME and `this` as text');
  await shows('Steer: done');
  expect(await focused()).toBe('Steer');

  await button('Pause').click();
  await shows('pauses when its running step ends');
  await button('Pause now').click();
  await badge('paused');
  await shows('Pause now: done');
  await send('Cancel', 'Cancel the run');
  await badge('cancelled');
}, 300_000);

it('keeps the focus on a run that changes section, and the place on Back', async () => {
  await page.setViewportSize({ width: 1280, height: 240 });
  await page.goto(link.href);
  const row = page.getByRole('link', { name: 'First project' });
  await row.focus();
  await first.cli('cancel', 'story-001');
  await page.getByRole('region', { name: 'Finished' }).getByText('First project').waitFor();
  expect(await focused()).toBe('First project');

  await row.scrollIntoViewIfNeeded();
  const y = await page.evaluate(() => (scrollTo(0, 90), scrollY));
  expect(y).toBe(90);
  await page.keyboard.press('Enter');
  await shows(/^The work has not passed.* A person has since cancelled it\.$/);
  expect(await page.evaluate(() => scrollY)).toBe(0);
  await page.goBack();
  await page.waitForFunction(() => scrollY === 90, undefined, { polling: 50 });
  expect(await focused()).toBe('First project');
  await page.setViewportSize(DESK);
});

it("has no row for a turn that was held back, and shows Codex's activity", async () => {
  const project = home.project({
    stories: { 'story-002': sampleStory('story-002') },
    turns: { implementer: noCapacity(7200) },
  });
  for (const id of ['story-001', 'story-002']) expect((await project.cli('run', id, '--no-wait')).exitCode).toBe(3);
  expect(project.calls()).toHaveLength(1);
  codex = await startCodexServer([
    { shell: 'git status' },
    { shell: output('blocked.json', { reason: 'Far enough.' }) },
    DONE,
  ]);
  project.configure({ agent: { driver: 'codex' } });
  Object.assign(project.env, codexEnv({ url: codex.url, home: home.env.HOME! }), {
    PATH: `${codexFolder}:${project.env.PATH}`,
  });
  await project.cli('resume', 'story-002');

  await visit(project, '', 'story-002');
  await shows('The implementer cannot go on: Far enough.');
  expect(await page.locator('.span.turn .label').allInnerTexts()).toEqual(['implementer']);
  await tab('Log');
  await page.locator('.is-action', { hasText: 'git status' }).waitFor();
  await look('log');
}, 300_000);

it('shows a whole spec, takes changes and an approval, and says that a closed build had failed', async () => {
  const project = home.project({
    config: { test_command: undefined, test_report: undefined, test_selection_command: undefined },
    turns: {
      planner: [{ outputs: spec('Greet') }, { outputs: spec('Wave') }],
      'contract-author': { outputs: contract({ checks: [{ command: 'false' }] }) },
      'contract-critic': { outputs: agrees },
      generator: { write: { 'src/wave.js': 'export {};\n' } },
      evaluator: { outputs: scores() },
    },
  });
  const { stdout } = await project.cli('build', 'Welcome our visitors', '--max-attempts', '1', '--on-failure', 'stop');
  const whole = /Goal\s+Welcome our visitors.*Greet works.*A script.*A name in, a greeting out.*No name/s;
  expect(stdout).toMatch(whole);
  await visit(project, '', 'build-001');
  await shows('Edge cases');
  expect(await page.locator('main').innerText()).toMatch(whole);
  await look('spec');

  await send('Ask for changes', 'Send', '- Wave instead');
  await shows('Wave works');
  expect(await textOf('Changes that you asked for')).toContain('- Wave instead');
  await shows('Ask for changes: done');
  await button('Approve the spec').click();
  await shows('The build has failed');
  expect(await button('Resume').count()).toBe(0);
  await send('Cancel', 'Cancel the run');
  await badge('failed');
  await shows('The build has failed: 0 of 1 sprint passed. A person has since cancelled it.');
}, 300_000);

it('opens a completed story on its review', async () => {
  expect((await reviewed.cli('run', 'story-001')).exitCode).toBe(0);
  await page.goto(link.href);
  const row = page.getByRole('row', { name: /Slugs drop accents.*Punctuation ends up in slugs/ });
  await row.locator('.badge.bad', { hasText: 'grave point' }).waitFor();
  await look('runs');
  await row.getByRole('link').click();
  expect(await textOf('What was asked')).toContain('A slug is safe in any URL.');
  expect(await page.getByRole('region', { name: 'What was done' }).locator('strong').innerText()).toBe('decompose');
  expect(await textOf('Criteria')).toMatch(/Café.*Proven.*test\/accents.test.js/s);
  await button(`Copy cd ${reviewed.root} && git switch main && git merge story/story-001`).waitFor();
  const { points } = reviewOf((await reviewed.cli('report', 'story-001', '--json')).json);
  expect(points.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['finding', 'warning']));
  expect(await page.locator('.point').allInnerTexts()).toEqual(
    points.map(({ message }) => expect.stringContaining(message.replaceAll('`', ''))),
  );
  await look('review');
  await page.getByText('Evidence, gates, attempts and cost').click();
  await shows('Time and cost');
  await look('review-unfolded');

  await page.getByRole('link', { name: 'src/slug.js:3' }).first().click();
  await page.waitForFunction(() => document.activeElement.textContent.includes('Punctuation'));
  const below = (code) => page.locator('.line.added', { hasText: code }).locator('+ .at-line').innerText();
  expect(await below('normalize')).toContain('Punctuation ends up in slugs');
  expect(await below('title.length > 80')).toContain('no test fails when');
}, 300_000);

it('takes comments by keyboard, keeps them until they are sent, and sends them with their lines', async () => {
  await visit(reviewed, '/diff');
  await shows('the very end');
  await shows('It was a plain file (100644), and is now executable (100755).');
  await button('Comment on src/slug.js:1').focus();
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await page.keyboard.type('Keep this line.');
  await page.keyboard.press('Control+Enter');
  await shows('Your comment on src/slug.js:2 (removed)');
  expect(await focused()).toBe('Comment on src/slug.js:2 (removed)');
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await page.keyboard.type('Why 80?');
  await page.reload();
  await button('Save').click();
  await shows('Your comment on src/slug.js:2,');
  await button('Comment on src/slug.js:1').click();
  await page.keyboard.type('Never mind.');
  await look('diff');
  await button('Save').click();
  await button('Remove the comment on src/slug.js:1').click();
  await button('Send back with 2 comments').waitFor();

  ui.child.kill();
  await startUi('--read-only');
  await visit(reviewed, '/diff');
  await shows('Why 80?');
  expect(await page.locator('main .button, .line button').count()).toBe(0);
  for (const part of ['actions', 'comments'])
    expect((await post(reviewed, { name: 'reopen' }, { part })).status).toBe(405);

  ui.child.kill();
  await startUi();
  await visit(reviewed, '/diff');
  await button('Send back with 2 comments').click();
  await page.getByLabel('Anything else?').fill('x'.repeat(8000));
  await button('Reopen').click();
  await shows('and the most is 8000');
  await page.getByLabel('Anything else?').fill('Nearly there.');
  await look('send-back');
  await button('Reopen').click();
  await shows('story-001 is reopened');
  expect(reviewed.state().messages[0].text).toMatch(
    /^Nearly there\.\n\nsrc\/slug.js:2 \(a removed line.*: Keep this line\.\n> return title.*\n\nsrc\/slug.js:2: Why 80\?\n> if \(title/,
  );
  expect((await reviewed.called('implementer', 2)).prompt).toContain('src/slug.js:2: Why 80?');
  await button('Send back').waitFor();
  expect(await page.getByText('Your comment on').count()).toBe(0);

  await shows('// Long titles are refused.');
  expect(reviewed.git('diff', '--name-only', 'main', reviewed.state().candidate.commit)).toContain('.harness/history');
  for (const files of [
    await page.locator('.file .path').allInnerTexts(),
    (await reviewed.cli('diff', 'story-001', '--name-status')).stdout,
  ])
    expect(`${files}`).toMatch(/^(?!.*\.harness).*src\/slug.js/s);
}, 300_000);

it('refreshes a story, and opens its pull request', async () => {
  const before = reviewed.git('rev-parse', 'HEAD');
  reviewed.commit('Clash', { 'src/slug.js': 'export {};\n' });
  await badge('conflicts');
  await button(`Copy cd ${reviewed.root} && storyrun refresh story-001 --stack`).waitFor();
  await look('conflicts');
  reviewed.git('reset', '--hard', before);
  const base = reviewed.commit('Add notes', { 'NOTES.md': 'Mine\n' });
  reviewed.git('push', '--quiet', 'origin', 'main');
  await send('Refresh', 'Refresh it');
  await shows('Refresh: done');
  await until('the refresh', () => reviewed.state().completed && reviewed.state().base === base);

  await send('Open the pull request', 'Push');
  await shows('Opened pull request #1');
  expect(await page.getByRole('link', { name: 'PR #1' }).getAttribute('href')).toBe(hub.pulls[0].html_url);
  await button('Update the pull request').waitFor();
  expect(reviewed.git('rev-parse', 'main')).toBe(base);
  // Only the page's polls while its server was stopped have failed.
  expect(errors.filter((text) => !text.includes('ERR_CONNECTION'))).toEqual([]);
}, 300_000);
