import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { outboxDir, queueBrief } from '../../src/backlog/outbox/store.js';
import { openHome } from '../../src/platform/home.js';
import { projectKey } from '../../src/run/folder/store.js';
import { QUESTIONS, answer, plannedText } from '../planning/sample.js';
import { claudeEnv } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { STAGES, useHome } from '../support/project.js';
import { useTerminals } from '../support/terminal.js';

const home = useHome();
const openTerminal = useTerminals();
const FILE = '.harness/stories/story-002.yaml';
const choosing = (pipeline: string) => ({
  adds_promise: true,
  promise: 'Accents are dropped.',
  pipeline,
  reason: 'It fits.',
});
const keyOf = async (project) => projectKey((await openHome(home.dir)).taskQueue, project.root);
const write = (file_path: string, content: string) => ({ tool: 'Write', input: { file_path, content } });

it('goes from a request to a delivered story, through an interview with the real Claude Code on a terminal', async () => {
  const claude = { agent: { driver: 'claude' }, model: 'sonnet' };
  const project = home.project({
    config: { stages: { chooser: claude, interviewer: claude } },
    files: { '.harness/standards/code.md': 'Name things for what they are.\n' },
  });
  const draft = join(home.dir, 'drafts', await keyOf(project), 'draft-1');
  const worktree = join(draft, 'worktree');
  const story = join(draft, 'outputs/story.yaml');
  const model = await startModelServer([
    ({ prompt }) =>
      write(`${/Write these files in `(.*?)`/.exec(prompt)![1]}/choice.json`, JSON.stringify(choosing('story'))),
    { text: 'Chosen.' },
    write(join(worktree, 'src/slug.js'), 'changed'),
    { text: 'Is docs/architecture.md the only mention?' },
    write(story, plannedText({ left_out: [{ problem: 'Punctuation is kept.', ground: 'undecided', reason: 'TBD' }] })),
    { text: 'It is written.' },
    { text: 'Why does punctuation wait?' },
    { tool: 'Bash', input: { command: `cat > ${story} <<'END'\n${plannedText()}END` } },
    { tool: 'Bash', input: { command: 'storyrun check' } },
    { text: 'The story is ready.' },
  ]);
  try {
    const { PATH } = project.env;
    Object.assign(project.env, claudeEnv({ url: model.url, home: home.env.HOME!, login: 'subscriber' }));
    project.env.PATH += `:${PATH}`;
    const firstRun = { hasCompletedOnboarding: true, projects: { [worktree]: { hasTrustDialogAccepted: true } } };
    writeFileSync(join(home.env.HOME!, '.claude.json'), JSON.stringify(firstRun));

    const first = openTerminal(project, 'plan', 'Slugs should drop accents');
    await first.shows('Plan for the story pipeline?');
    first.press('Enter');
    await first.shows('the only mention?');
    expect(readFileSync(join(worktree, 'src/slug.js'), 'utf8')).toContain('export function slug');
    await first.enter('That is the one');
    await first.shows('Why does punctuation wait?');
    await first.enter('/exit');
    await first.shows('What now?');
    expect(first.screen()).toMatch(/The story is refused:\n.*this is no reason/);
    first.press('Down', 'Enter');
    expect(await first.exitCode()).toBe(2);

    const second = openTerminal(project, 'plan', '--resume');
    await second.shows('The story is ready.');
    await second.enter('/exit');
    await second.shows('Approve this story?');
    expect(second.screen()).toMatch(/Left out\n +- Punctuation is kept.*choose first\.\)\W+Approve this story/);
    expect(project.git('branch', '--list', 'plan/*')).toBe('');
    second.press('y');
    await second.shows('Run story-002 now?');
    second.press('Enter');
    expect(await second.exitCode()).toBe(0);

    // Ten requests: no turn that only asked a question was sent back, and nothing was asked twice.
    expect(model.requests.map(({ body }) => body.output_config?.effort)).toEqual([
      'medium',
      'medium',
      ...Array(8).fill('max'),
    ]);
    const heard = model.requests.map(({ raw }) => raw);
    for (const text of ['Name things for what they are.', 'test helpers and fixtures too'])
      expect(heard[2]).toContain(text);
    expect(heard[3]).toContain("Refused by storyrun's guard");
    expect(heard[6]).toContain('this is no reason');
    expect(heard[7]).toContain('That is the one');
    expect(heard[9]).toContain('The story passes.');

    expect(project.stages()).toEqual(STAGES);
    expect(project.calls('verifier')[0]!.prompt).toContain('Marketing has to choose first.');
    expect(project.git('show', `story/story-002:${FILE}`)).toBe(project.git('show', `plan/story-002:${FILE}`));
    expect(parse(project.git('show', `plan/story-002:${FILE}`))).toMatchObject({
      pipeline: 'story',
      approval: { by: 'Test <test@example.com>', how: 'prompt', source: 'the person' },
    });
    expect([project.git('status', '--short'), existsSync(draft)]).toEqual(['', false]);
  } finally {
    await model.close();
  }
}, 400_000);

it('plans a brief from a script: it stops without a tester, answers and corrects the drafter, and pushes later', async () => {
  const risks = [...QUESTIONS, 'untrusted-input', 'locale'].map(answer);
  const project = home.project({
    files: { '.harness/checklist.yaml': 'questions:\n  - id: locale\n    ask: Which locale decides?\n' },
    turns: {
      chooser: { outputs: { 'choice.json': choosing('refactor') } },
      drafter: [
        { blocked: 'Which scripts?' },
        { outputs: { 'story.yaml': plannedText() } },
        { outputs: { 'story.yaml': plannedText({ risks }) } },
      ],
      implementer: { blocked: 'Which accents?' },
    },
  });
  const remote = join(project.agentDir, 'remote.git');
  project.git('remote', 'add', 'origin', remote);
  const brief = {
    format: 1,
    key: 'accents-1',
    title: 'Accents reach URLs',
    body: 'They do.',
    category: 'security',
    paths: [],
    pipeline_is_default: true,
    origin: {},
  };
  await queueBrief(outboxDir(home.dir, await keyOf(project)), brief);

  const stopped = await project.cli('plan', '--brief', 'accents-1', '--yes', '--json');
  expect(stopped).toMatchObject({ exitCode: 1, json: { id: null, draft: 'draft-1' } });
  expect(stopped.stderr).toContain('The refactor pipeline has no tester');

  expect(await project.cli('plan', '--resume', '--pipeline', 'story', '--yes')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('`storyrun steer plan-002 TEXT`'),
  });
  await project.cli('steer', 'plan-002', 'Latin only');

  const planned = await project.cli('plan', '--resume', '--yes', '--json');
  expect(planned).toMatchObject({
    exitCode: 0,
    json: {
      id: 'story-002',
      pushed: false,
      reason: { code: 'push_failed' },
      assumptions: ['Other scripts are kept as they are.'],
    },
  });
  expect(project.calls('drafter')[0]!.prompt).toMatch(
    /filed such faults before: `Accents reach URLs`.*Which locale decides/s,
  );
  expect(project.calls('drafter')[1]!.prompt).toContain('Latin only');
  expect(project.calls('drafter')[2]!.prompt).toContain('no answer to: untrusted-input, locale');

  project.git('clone', '--quiet', '--bare', '--single-branch', '.', remote);
  expect((await project.cli('plan', '--resume')).stdout).toMatch(/pushed to origin.*Assumptions\n- Other scripts/s);
  expect(project.stages()).toEqual(['chooser', 'drafter', 'drafter', 'drafter']);
  expect(parse(project.git('-C', remote, 'show', `plan/story-002:${FILE}`))).toMatchObject({
    brief_key: 'accents-1',
    approval: { how: 'flag', source: 'brief accents-1' },
  });

  expect((await project.cli('validate', 'story-002')).exitCode).toBe(0);
  expect((await project.cli('run', 'story-002')).exitCode).toBe(2);
  project.git('switch', '--quiet', 'plan/story-002');
  project.commit('Say which', { [FILE]: `${project.git('show', `HEAD:${FILE}`)}\nconstraints:\n  - All accents\n` });
  project.git('switch', '--quiet', 'main');
  expect((await project.cli('resume', 'story-002')).stderr).toContain('constraints gained "All accents"');
}, 400_000);
