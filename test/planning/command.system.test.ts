// `plan --pipeline story` needs no engine until the story runs.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { until, useHome } from '../support/project.js';
import { useTerminals } from '../support/terminal.js';
import { plannedText } from './sample.js';

const home = useHome();
const openTerminal = useTerminals();

/** Shows the request, writes the story, and waits for a line. */
const AGENT = `grep -A3 'It comes from' "$STORYRUN_PROMPT_FILE"; cp "$0" "$STORYRUN_OUTPUTS/story.yaml"; echo "$STORYRUN_OPENING ($STORYRUN_EFFORT)"; read line`;

function interviewed(config = {}) {
  const project = home.project();
  project.write({ 'story.yaml': plannedText() }, project.agentDir);
  project.configure({
    agent: { driver: 'command', command: ['sh', '-c', AGENT, join(project.agentDir, 'story.yaml')] },
    ...config,
  });
  return project;
}

it('gives any program the terminal, and loses nothing when the window is closed', async () => {
  const project = interviewed();
  project.write({ 'request.md': '# Drop accents\n\nAll of them.\n' });
  const first = openTerminal(project, 'plan', '--from', 'request.md', '--pipeline', 'story');
  await first.shows('Plan this with me: Drop accents (max)');
  expect((await project.cli('plan', '--resume')).stderr).toContain('draft-1 is open in another command');
  first.close();
  await until('the draft to be free', async () => (await project.cli('plan', '--resume')).exitCode === 2);

  const second = openTerminal(project, 'plan', '--resume', 'draft-1');
  await second.shows('Approve this story?');
  second.press('y');
  await second.shows('Run story-002 now?');
  second.press('n');
  expect(await second.exitCode()).toBe(0);
  expect(project.git('show', 'plan/story-002:.harness/stories/story-002.yaml')).toContain(
    'source: the file request.md',
  );
}, 200_000);

it('takes the request from an issue, and approves nothing on a bare Enter', async () => {
  const server = createServer((request, response) => {
    const found = request.url === '/repos/acme/slugs/issues/12';
    const issue = {
      number: 12,
      title: 'Accents break links',
      body: 'See above.',
      state: 'open',
      url: '',
      html_url: '',
      labels: [],
    };
    response
      .writeHead(found ? 200 : 404, { 'content-type': 'application/json' })
      .end(JSON.stringify(found ? issue : {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const project = interviewed({
      github: { repository: 'acme/slugs', api_url: `http://127.0.0.1:${server.address().port}` },
    });
    const terminal = openTerminal(project, 'plan', '--issue', '12', '--pipeline', 'story');
    await terminal.shows('Plan this with me: Accents break links');
    expect(terminal.screen()).toContain('It comes from issue 12');
    terminal.press('Enter');
    await terminal.shows('Approve this story?');
    terminal.press('Enter');
    await terminal.shows('What now?');
    terminal.press('Down', 'Down', 'Enter');
    expect(await terminal.exitCode()).toBe(4);
    expect(project.git('branch', '--list', 'plan/*')).toBe('');
    expect((await project.cli('plan', '--resume')).stderr).toContain('no unfinished plan');
  } finally {
    server.close().closeAllConnections();
  }
}, 200_000);

it('lets --yes approve no waiver that an interview has left', async () => {
  const project = interviewed();
  project.write({ 'story.yaml': plannedText({ no_failing_test: 'A dependency bump' }) }, project.agentDir);
  const terminal = openTerminal(project, 'plan', 'Drop accents', '--pipeline', 'story');
  await terminal.shows('Plan this with me');
  terminal.press('Enter');
  await terminal.shows('Approve this story?');
  terminal.press('Enter');
  await terminal.shows('What now?');
  terminal.press('Down', 'Enter');
  expect(await terminal.exitCode()).toBe(2);
  expect(await project.cli('plan', '--resume', '--yes', '--json')).toMatchObject({
    exitCode: 2,
    json: { id: null, draft: 'draft-1', reason: { message: expect.stringContaining('holds a waiver') } },
  });
}, 200_000);

it('exits with 2 when it has no terminal and no --yes', async () => {
  expect(await home.project().cli('plan', 'Drop accents', '--json')).toMatchObject({
    exitCode: 2,
    json: { id: null, draft: null, reason: { code: 'no_terminal' } },
  });
});

it.each([
  [[], {}, 'The request is empty'],
  [['X', '--issue', '1'], {}, 'Give only one of'],
  [['--brief', 'gone'], {}, 'There is no brief "gone"'],
  [['X', '--pipeline', 'stroy'], {}, 'Did you mean "story"?'],
  [
    ['X'],
    { '.harness/checklist.yaml': 'questions:\n  - id: existing-code\n    ask: Skip it.\n' },
    'checklist.yaml:2: existing-code is always asked',
  ],
])(
  'refuses %j before it spends anything',
  async (args, files, why) => {
    const project = home.project({ files });
    expect(await project.cli('plan', '--yes', ...args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(why),
    });
    expect(project.calls()).toEqual([]);
  },
  60_000,
);
