import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { STAGES, failing, useHome } from '../support/project.js';
import { HONEST_WORK, testFile } from '../support/sample.js';

const home = useHome();
const run = (project) => project.cli('run', 'story-001', '--json');

it("puts a failed verdict's issues before the stage that has to fix them", async () => {
  const project = home.project({
    turns: {
      tester: [{}, { write: { 'test/two.test.js': testFile('two accents', `assert.equal(slug('éé'), 'ee')`) } }],
      verifier: [failing('validation', 'No test has two accents.')],
    },
  });
  expect(await run(project)).toMatchObject({ exitCode: 0, json: { status: 'completed', attempt: 2 } });
  expect(project.stages()).toEqual([...STAGES, 'tester', 'inspector', 'verifier']);
  expect(project.calls('tester')[0].prompt).not.toContain('No test has two accents.');
  expect(project.calls('tester')[1]).toMatchObject({ attempt: 2 });
  expect(project.calls('tester')[1].prompt).toMatch(/No test has two accents[^]*It is fixed/);
  expect(project.git('rev-list', '--count', 'main..story/story-001')).toBe('2');
});

it("retries from a red gate's owner with no verdict", async () => {
  const withTodo = { write: { 'src/slug.js': `${HONEST_WORK.implementer['src/slug.js']}// TODO\n` } };
  const project = home.project({
    turns: {
      implementer: [withTodo, withTodo],
      tester: [{ write: { 'test/accents.test.js': testFile('always', `assert.equal(slug('a'), 'a')`) } }],
    },
    config: { check_commands: ['! grep -rn TODO src'] },
  });
  expect(await run(project)).toMatchObject({ exitCode: 0, json: { attempt: 2 } });
  expect(project.stages().slice(4)).toEqual(['inspector', ...STAGES]);
  expect(project.state().retries).toMatchObject([{ stage: 'implementer', category: 'checks-gate' }]);
  expect(project.calls('implementer')[2].prompt).toContain('// TODO');
  const attempt = JSON.parse(readFileSync(join(project.record(), 'attempts/1.json'), 'utf8'));
  expect([attempt.verdict, attempt.proof.gates.filter(({ status }) => status === 'red').length]).toEqual([null, 2]);
  expect(project.git('show', 'story/story-001:src/slug.js')).not.toContain('TODO');
  expect(project.git('show', 'story/story-001:test/accents.test.js')).toContain('Café');
});

it('does not deliver a red suite on a passed verdict', async () => {
  const project = home.project({
    config: { max_retries: 0 },
    turns: { implementer: { write: { 'src/slug.js': 'export const slug = (title) => title;\n' } } },
  });
  const { exitCode, json } = await run(project);
  expect({ exitCode, ...json }).toMatchObject({ exitCode: 2, status: 'escalated', reason: { code: 'max_retries' } });
  expect(project.calls('verifier')[0].prompt).toContain('words are joined by dashes');
});

it('gives a stage another turn after a dead process or a bad output, says why, and spends no retry', async () => {
  const project = home.project({
    turns: {
      implementer: [{ exit: 3, stderr: 'out of cheese' }],
      tester: [{ outputs: { 'tests.json': null } }, { outputs: { 'tests.json': { covers: [] } } }],
      documenter: [{ kill: 'SIGKILL' }],
    },
  });
  const { exitCode, json } = await run(project);
  expect({ exitCode, ...json }).toMatchObject({ exitCode: 0, attempt: 1, cost_usd: 2, cost_complete: false });
  expect(project.calls('implementer')[1].prompt).toContain('out of cheese');
  expect(project.calls('tester')[1].prompt).toMatch(/did not count[^]*tests\.json/);
  expect(project.calls('tester')[2].prompt).toMatch(/did not count[^]*criteri/i);
  expect(project.calls('documenter')[1].prompt).toContain('SIGKILL');
});
