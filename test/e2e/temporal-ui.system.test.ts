import { defaultPayloadConverter } from '@temporalio/common';
import { launchBrowser, openPage } from '../support/browser.js';
import { isAlive, noCapacity, until, useHome } from '../support/project.js';
import { withClient } from '../support/temporal.js';

const home = useHome();
const title = 'Slugs <b>drop</b> ![accents](http://example.invalid/pixel.png)';
const project = home.project({
  stories: { 'story-002': { story: { id: 'story-002', title } } },
  turns: {
    implementer: { waitFor: 'go' },
    tester: [{ ...noCapacity(3600), waitFor: 'documented' }, { waitFor: 'never' }, { waitFor: 'never' }],
    'story-002/implementer': [noCapacity(3600), { waitFor: 'never' }],
  },
});
const textOf = (payload) => payload && defaultPayloadConverter.fromPayload(payload);

it('is paused, woken and cancelled from Temporal, and shows itself there', async () => {
  await project.cli('run', 'story-001', '--detach');
  await project.called('implementer');
  const { workflowId } = project.state();
  const holds = (code) => until(code, () => project.state().hold?.code === code && !project.state().steps.length);

  await withClient(home, async (client) => {
    const handle = client.workflow.getHandle(workflowId);
    const ending = () => handle.result().catch(async () => (await handle.describe()).status.name);
    const shows = (text) =>
      until(text, async () => (await handle.query('__temporal_workflow_metadata')).currentDetails?.includes(text));
    expect(await (await handle.describe()).staticSummary()).toBe('Slugs drop accents');
    await shows('**running** at implementer, attempt 1');

    await handle.signal('pause');
    await until('the pause to be taken up', () => project.state().hold);
    project.release('go');
    await holds('paused');
    expect(project.calls()).toMatchObject([{ stage: 'implementer', ended: true }]);
    await shows('A `resume` signal wakes it now.');
    const query = `WorkflowId = '${workflowId}' AND StoryrunProject = 'slugs' AND StoryrunStatus = 'paused' AND StoryrunStage = 'implementer'`;
    await until('the list to have it', async () => (await client.workflow.count(query)).count > 0);

    await handle.signal('resume');
    await project.called('documenter');
    project.release('documented');
    await holds('capacity');
    await shows('Goes on at');
    await until('its timer', async () =>
      (await handle.fetchHistory()).events.some((e) => e.timerStartedEventAttributes),
    );
    await handle.signal('resume');
    const second = await project.called('tester', 2);
    await handle.signal('cancel');
    expect(await ending()).toBe('CANCELLED');
    expect(isAlive(second.pid)).toBe(false);

    const summaries = (await handle.fetchHistory()).events
      .filter((event) => event.activityTaskScheduledEventAttributes || event.timerStartedEventAttributes)
      .map((event) => textOf(event.userMetadata?.summary));
    expect(summaries.filter((summary) => !summary)).toEqual([]);
    expect(summaries).toEqual(
      expect.arrayContaining(['tester, attempt 1', 'Save the work', expect.stringMatching(/^Paused for capacity/)]),
    );

    await project.cli('run', 'story-001', '--detach');
    const third = await project.called('tester', 3);
    await handle.cancel();
    expect(await ending()).toBe('CANCELLED');
    expect(isAlive(third.pid)).toBe(false);
  });
  expect(project.stages()).toEqual(['implementer', 'tester', 'tester', 'tester', 'documenter']);
  expect(project.git('show', 'story/story-001:test/accents.test.js')).toContain('Café');
});

it('is found, read and woken in the Temporal UI', async () => {
  // The filter has to leave out story-001, which the test above has cancelled. Its account would still be out.
  project.configure({ agent: { ...project.agent, command: [...project.agent.command, 'another account'] } });
  expect((await project.cli('run', 'story-002', '--no-wait')).exitCode).toBe(3);
  const { workflowId, hold } = project.state('story-002');
  // An execution that continued as new keeps the attributes that it ended with.
  const ours = `WorkflowId STARTS_WITH "${workflowId.split('/')[0]}" AND ExecutionStatus!="ContinuedAsNew"`;
  const query = `${ours} AND StoryrunProject="slugs" AND StoryrunStatus="paused" AND StoryrunStage="implementer"`;
  await withClient(home, (client) => until('the list', async () => (await client.workflow.count(query)).count > 0));

  const browser = await launchBrowser();
  try {
    const { page, context, outside } = await openPage(browser, {
      viewport: { width: 1400, height: 800 },
      reducedMotion: 'reduce',
    });
    // Without a GPU, the UI's endless animations take a whole core.
    await context.addInitScript(() => {
      document.adoptedStyleSheets = [new CSSStyleSheet()];
      document.adoptedStyleSheets[0].replaceSync('*, ::before, ::after { animation: none !important }');
    });
    const linkTo = (id) => page.getByRole('link', { name: project.state(id).workflowId }).first();
    await page.goto(`${process.env.STORYRUN_TEST_UI}/namespaces/default/workflows?query=${encodeURIComponent(ours)}`);
    await linkTo('story-001').waitFor();
    await page.getByTestId('toggle-manual-query').click();
    await page.locator('#query').fill(query);
    await page.keyboard.press('Enter');
    await linkTo('story-001').waitFor({ state: 'detached' });
    await linkTo('story-002').waitFor();
    expect(await linkTo('story-001').count()).toBe(0);
    await linkTo('story-002').click();

    await page.getByRole('tab', { name: 'User Metadata' }).click();
    const panel = (text) =>
      until(text, async () => {
        const texts = page.frames().map((frame) => frame.evaluate(() => document.body.innerText).catch(() => ''));
        return (await Promise.all(texts)).find((shown) => shown.includes(text));
      });
    const at = new Date(hold.until).toISOString().slice(11, 19);
    expect(await panel('paused at implementer')).toMatch(new RegExp(`capacity\\. Goes on at \\S+ ${at} UTC`));
    await panel(title);

    expect(project.calls('implementer')).toHaveLength(2);
    await page.getByRole('button', { name: 'More Actions' }).click();
    await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
    await page.getByRole('button', { name: 'Select a signal' }).click();
    await page.getByRole('option', { name: 'resume' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Submit' }).click();
    expect(await project.called('implementer', 3)).toMatchObject({ id: 'story-002' });
    expect(project.events('story-002').map(({ message }) => message)).toContain('Woken by a signal');

    const pixel = 'http://example.invalid/pixel.png';
    expect(outside).not.toContain(pixel);
    await (await context.newPage()).setContent(`<img src="${pixel}">`);
    expect(outside).toContain(pixel);
  } finally {
    await browser.close();
  }
});
