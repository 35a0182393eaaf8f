// A run that is open during an upgrade is replayed by the new workflow code. If this fails, that code would strand it.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { packagePath } from '../../src/host/package.js';

const folder = packagePath('test/fixtures/histories');
const recorded = readdirSync(folder).map((name) => {
  const text = readFileSync(join(folder, name), 'utf8');
  const { workflowId, workflowType } = JSON.parse(text).events[0].workflowExecutionStartedEventAttributes;
  return { name, text, workflowId, type: workflowType.name };
});
const bundle = readFileSync(packagePath('dist/workflow-bundle.js'), 'utf8');

async function failuresOf(code: string) {
  // Not in `beforeAll`: a runtime that no worker has used keeps the process alive.
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { forward: {}, filter: 'OFF' } },
  });
  const histories = recorded.map(({ workflowId, text }) => ({ workflowId, history: JSON.parse(text) }));
  const errors = [];
  for await (const { error } of Worker.runReplayHistories({ workflowBundle: { code } }, histories)) errors.push(error);
  expect(errors).toHaveLength(recorded.length);
  return each((_type, index) => errors[index]?.name);
}
const each = (outcome) => Object.fromEntries(recorded.map(({ name, type }, index) => [name, outcome(type, index)]));

it('has a history of every workflow, and of a story at each way of stopping', () => {
  const exported = readFileSync(packagePath('src/workflows/index.ts'), 'utf8').match(/(?<=[{,] )\w+/g);
  expect(new Set(recorded.map(({ type }) => type))).toEqual(new Set(exported));
  const stories = recorded.filter(({ type }) => type === 'story').map(({ name }) => /(\w+)\.json$/.exec(name)[1]);
  expect(new Set(stories)).toEqual(new Set(['cancelled', 'completed', 'escalated', 'paused']));
});

it('replays them all', async () => {
  expect(await failuresOf(bundle)).toStrictEqual(each(() => undefined));
});

it('fails for workflow code that asks for one more activity', async () => {
  const changed = bundle.replaceAll('steps.startDue(', 'await steps.listen([]); steps.startDue(');
  expect(changed === bundle).toBe(false);
  const hasSteps = (type) => ['story', 'errand', 'build', 'sprint', 'pooled'].includes(type);
  expect(await failuresOf(changed)).toEqual(each((type) => (hasSteps(type) ? 'DeterminismViolationError' : undefined)));
});

it('holds no path, host name or process id', () => {
  const revealing = /\d+@|(?<!\w)\/(tmp|home|Users|var|private)\//;
  const opened = (text) => text.replace(/"data":"([^"]*)"/g, (_all, data) => Buffer.from(data, 'base64').toString());
  expect(opened(`"data":"${Buffer.from('/tmp/x').toString('base64')}"`)).toMatch(revealing);
  for (const { text } of recorded) expect(revealing.exec(opened(text))?.[0]).toBeUndefined();
});
