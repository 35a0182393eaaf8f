import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createState, savePlan } from '../../src/run/folder/store.js';
import { initialState } from '../../src/run/state/state.js';
import { BIN, STAGES, isAlive, until, useHome } from '../support/project.js';
import { HONEST_WORK, testFile } from '../support/sample.js';

const home = useHome();
const wait = (project, ...flags) => project.cli('wait', 'story-001', '--json', ...flags);

/** A run whose implementer has written its files, and waits for `release('go')`. */
async function inMidTurn(turn = {}, options = {}) {
  const project = home.project({ ...options, turns: { implementer: [{ waitFor: 'go', ...turn }] } });
  expect(await project.cli('run', 'story-001', '--detach', '--json')).toMatchObject({
    exitCode: 0,
    json: { status: 'running' },
  });
  const call = await project.called('implementer');
  expect(isAlive(call.pid)).toBe(true);
  return { project, call };
}

it('`pause` lets the turn end, `resume` withdraws it or goes on, and no turn is repeated', async () => {
  const { project, call } = await inMidTurn();
  expect((await project.cli('pause', 'story-001')).stdout).toContain('pauses when its running step ends');
  expect((await project.cli('resume', 'story-001')).stderr).toContain('has not paused yet');
  expect(project.state().hold).toBeNull();
  expect((await project.cli('resume', 'story-001')).stdout).toContain('already running');

  await project.cli('pause', 'story-001');
  project.configure({ max_retries: 5 });
  expect(await project.cli('resume', 'story-001')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/--now/),
  });
  expect(isAlive(call.pid)).toBe(true);
  project.release('go');
  expect(await wait(project, '--no-wait')).toMatchObject({ exitCode: 3, json: { reason: { code: 'paused' } } });
  expect(project.stages()).toEqual(['implementer']);

  const follower = project.start('wait', 'story-001');
  await until('the paused run to be followed', () => follower.output.stderr.includes('which is paused'));
  await project.cli('resume', 'story-001');
  expect(await follower.done).toMatchObject({ exitCode: 0 });
  expect(project.stages()).toEqual(STAGES);
});

it("`pause --now` ends the turn and keeps its files, and `resume` brings the new shell's environment", async () => {
  const { project, call } = await inMidTurn({ write: { 'src/half.js': '// half\n' } });
  const paused = await project.cli('pause', 'story-001', '--now', '--json');
  expect(paused).toMatchObject({ exitCode: 0, json: { status: 'paused', stage: 'implementer' } });
  expect(isAlive(call.pid)).toBe(false);

  project.script({ implementer: { shell: 'cat src/half.js && rm src/half.js && echo $FLAVOUR' } });
  project.env.FLAVOUR = 'mint';
  await project.cli('resume', 'story-001');
  expect(await wait(project)).toMatchObject({ exitCode: 0, json: { attempt: 1 } });
  expect(project.calls('implementer')[1].shell[0].stdout).toBe('// half\nmint\n');
});

it('`cancel` ends the processes and saves the work, and `run` starts it again', async () => {
  const { project, call } = await inMidTurn({ shell: 'sleep 300 >/dev/null 2>&1 & echo $!' });
  const child = Number(call.shell[0].stdout);
  expect(isAlive(child)).toBe(true);
  const follower = project.start('wait', 'story-001');

  expect(await project.cli('cancel', 'story-001', '--json')).toMatchObject({
    exitCode: 0,
    json: { status: 'cancelled' },
  });
  expect([call.pid, child].map(isAlive)).toEqual([false, false]);
  expect(await follower.done).toMatchObject({ exitCode: 4, stdout: expect.stringContaining('storyrun run story-001') });
  expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');

  expect(await project.cli('run', 'story-001')).toMatchObject({ exitCode: 0 });
  expect(project.stages()).toEqual(['implementer', ...STAGES]);
});

it('`steer` interrupts the turn, and the message reaches it, the verifier and the report', async () => {
  const { project, call } = await inMidTurn();
  expect(await project.cli('steer', 'story-001', ' ')).toMatchObject({ exitCode: 1 });
  const message = 'Keep $(it) `small` {{id}}';
  expect(await project.cli('steer', 'story-001', message)).toMatchObject({ exitCode: 0 });
  expect(await wait(project)).toMatchObject({ exitCode: 0, json: { attempt: 1 } });

  expect(project.calls('implementer')).toMatchObject([{ ended: false }, { ended: true }]);
  expect(call.prompt).not.toContain(message);
  expect(project.calls('implementer')[1].prompt).toContain(message);
  expect(project.calls('verifier')[0].prompt).toContain(message);
  expect(readFileSync(join(project.record(), 'report.md'), 'utf8')).toMatch(/Keep .*small/);
});

it("`reopen` builds on the delivered commits and a person's own, until they are merged", async () => {
  const { project } = await inMidTurn();
  const early = await project.cli('reopen', 'story-001', '--note', 'More');
  expect(early).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('only a completed story') });
  project.release('go');
  await wait(project);
  project.git('switch', '--quiet', 'story/story-001');
  const theirs = project.commit('Add a notice', { 'NOTICE.txt': 'Mine.\n' });
  project.git('switch', '--quiet', 'main');

  project.script({
    implementer: {
      write: { 'src/slug.js': HONEST_WORK.implementer['src/slug.js'].replace('title.', 'title.trim().') },
    },
    tester: { write: { 'test/trim.test.js': testFile('trims', `assert.equal(slug(' a '), 'a')`) } },
  });
  const reopened = await project.cli('reopen', 'story-001', '--note', 'Trim the title too', '--json');
  expect(reopened).toMatchObject({ exitCode: 0, json: { status: 'running', attempt: 2 } });
  expect(await wait(project)).toMatchObject({ exitCode: 0 });
  expect(project.calls('implementer')[1].prompt).toContain('Trim the title too');
  expect(project.git('rev-parse', 'story/story-001~2')).toBe(theirs);
  expect(project.git('show', 'story/story-001:src/slug.js')).toContain('trim()');
  expect(project.git('show', 'story/story-001:NOTICE.txt')).toBe('Mine.');

  project.git('merge', '--squash', 'story/story-001');
  project.git('commit', '--quiet', '--message', 'Add slugs');
  const late = await project.cli('reopen', 'story-001', '--note', 'More');
  expect(late).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('story-001 is merged into main') });
  expect(project.state()).toMatchObject({ completed: true, attempt: 2 });
});

it("refuses a command from inside the run's own turn", async () => {
  const project = home.project();
  const verbs = ['cancel story-001', 'steer story-001 pass', 'run story-001', 'resume story-001'];
  const shell = verbs.map((words) => `cd '${project.root}' && node '${BIN}' ${words}`);
  project.script({ implementer: { shell, blocked: 'Done trying.' } });
  expect(await project.cli('run', 'story-001')).toMatchObject({ exitCode: 2 });
  const refused = { status: 1, stderr: expect.stringContaining('from inside a turn of story-001') };
  expect(project.calls()[0].shell).toMatchObject(verbs.map(() => refused));
  expect(project.state().messages).toEqual([]);
});

it('starts a run whose command died between making its state and asking for the start', async () => {
  const project = home.project({ stories: { 'story-002': {} }, turns: { implementer: { blocked: 'Far enough.' } } });
  await project.cli('run', 'story-001');
  const first = project.state();
  const renamed = (value) => JSON.parse(JSON.stringify(value).replaceAll('story-001', 'story-002'));
  const { id, title, workflowId, where, branch, baseRef, base } = renamed(first);
  const plan = await savePlan(
    where.dir,
    renamed(JSON.parse(readFileSync(join(project.record(), 'plan.json'), 'utf8'))),
  );
  const run = { id, title, workflowId, where, branch, baseRef, base, plan };
  await createState(initialState({ ...run, nonce: 'f00d', allowRed: false, startedAt: Date.now() }));

  expect(await project.cli('run', 'story-002', '--json')).toMatchObject({ json: { reason: { code: 'blocked' } } });
});

it("leaves another home's run alone, and carries on from the branch when that run's folder is lost", async () => {
  const { project } = await inMidTurn({ write: { 'src/saved.js': '// paid for\n' } });
  await project.cli('cancel', 'story-001');
  const { base, where } = project.state();
  project.env.STORYRUN_HOME = join(home.folder, 'other-home');
  const elsewhere = await project.cli('run', 'story-001');
  expect(elsewhere).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`in another home, ${home.dir}.`) });
  project.env.STORYRUN_HOME = home.dir;

  rmSync(where.dir, { recursive: true });
  project.commit('Move on', { 'README.md': 'Later.\n' });
  expect(await project.cli('resume', 'story-001')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/run story-001/),
  });

  const run = await project.cli('run', 'story-001');
  expect(run).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('with the work saved on it') });
  expect(project.git('show', 'story/story-001:src/saved.js')).toBe('// paid for');
  expect(project.git('rev-parse', 'story/story-001~2')).toBe(base);
});

it('`pause --now` in the middle of a suite is no verdict on it', async () => {
  const project = home.project();
  const [started, go] = ['started', 'go'].map((name) => join(project.agentDir, name));
  const gate = `grep -q normalize src/slug.js || exit 0; touch '${started}'; until [ -e '${go}' ]; do sleep 0.1; done`;
  project.configure({ check_commands: [gate] });
  await project.cli('run', 'story-001', '--detach');
  await until('the check of the work to start', () => existsSync(started));
  expect(await project.cli('pause', 'story-001', '--now', '--json')).toMatchObject({ json: { status: 'paused' } });

  project.release('go');
  expect(await project.cli('run', 'story-001', '--json')).toMatchObject({ exitCode: 0, json: { attempt: 1 } });
  expect(project.calls('implementer')).toHaveLength(1);
});

describe('with the worker gone', () => {
  it('`cancel` still ends the turn, even if the engine cannot come back, and its request is kept', async () => {
    const { project, call } = await inMidTurn();
    await project.cli('down');
    expect(isAlive(call.pid)).toBe(true);
    const { TEMPORAL_ADDRESS } = project.env;
    Object.assign(project.env, {
      TEMPORAL_ADDRESS: undefined,
      STORYRUN_TEMPORAL_BIN: join(project.root, 'no-temporal'),
    });
    const cancel = await project.cli('cancel', 'story-001');
    expect(cancel).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('The request is kept') });
    expect(isAlive(call.pid)).toBe(false);

    project.env.TEMPORAL_ADDRESS = TEMPORAL_ADDRESS;
    expect(await wait(project)).toMatchObject({ exitCode: 4 });
    expect(project.stages()).toEqual(['implementer']);
  });

  it('a follower brings the engine back', async () => {
    const { project } = await inMidTurn();
    const follower = project.start('wait', 'story-001');
    await until('the run to be followed', () => follower.output.stderr.includes('Following'));
    expect(await project.cli('down')).toMatchObject({ exitCode: 0 });
    project.release('go');
    expect(await follower.done).toMatchObject({ exitCode: 0 });
    expect(project.stages()).toEqual(STAGES);
  });
});
