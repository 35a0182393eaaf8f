import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { withExpectationsJudged } from '../../src/gates/expectations/ties.js';
import { packagePath } from '../../src/platform/package.js';
import { route } from '../../src/story/route.js';

const pipeline = parse(readFileSync(packagePath('pipelines/story.yaml'), 'utf8'));
const ISSUE = { location: 'a.js', problem: 'It is wrong.', required: 'It is right.' };
const UNMET = [{ criterion: 1, met: false, evidence: 'Not there.' }];

const verdictWith = (fields = {}) =>
  ({ status: 'passed', criteria: [{ criterion: 1, met: true, evidence: 'Seen.' }], ...fields }) as never;
const failed = (category: string) => ({ status: 'failed', category, issues: [ISSUE] });
const proofWith = (statuses = {}, ids: string[] = []) =>
  ({
    gates: Object.entries(statuses).map(([gate, status]) => ({ gate, status, summary: gate, evidence: ['proof'] })),
    expectations: ids.map((id) => ({ id })),
  }) as never;

it.each([
  [{}, { suite: 'green', census: 'unproven' }, 'deliver'],
  [{}, { suite: 'red' }, 'implementer'],
  [{}, { 'fails-before': 'red' }, 'tester'],
  [{}, { 'fails-before': 'red', checks: 'red' }, 'implementer'],
  [{ category: 'documentation' }, { 'fails-before': 'red' }, 'tester'],
  [{ criteria: UNMET }, {}, 'implementer'],
  [{ issues: [ISSUE], category: 'documentation' }, {}, 'documenter'],
  [failed('validation'), { suite: 'red' }, 'tester'],
  [failed('documentation'), {}, 'documenter'],
  [{ status: 'failed' }, {}, 'implementer'],
  [{ unfinishable: 'Split it.' }, {}, 'unfinishable'],
])('the verdict %j beside %j goes to: %s', (fields, gates, next) => {
  const way = route(verdictWith(fields), proofWith(gates), pipeline);
  expect(way.kind === 'retry' ? way.stage : way.kind).toBe(next);
});

it('makes guidance of unmet criteria and red gates', () => {
  expect(route(verdictWith({ criteria: UNMET }), proofWith({ suite: 'red' }), pipeline)).toMatchObject({
    issues: [
      { problem: 'Not there.', required: 'Criterion 1 is met.' },
      { problem: 'suite\nproof', required: expect.stringContaining('suite gate is green') },
    ],
  });
});

it.each([
  ['unproven', { a: 1, b: 1 }, 'green'],
  ['unproven', { a: 1 }, 'red'],
  ['unproven', { a: 1, b: 2 }, 'red'],
  ['red', { a: 1, b: 1 }, 'red'],
])('two changed expectations on a gate that was %s, tied as %j, make it %s', (status, ties, judged) => {
  const expectations = Object.entries(ties).map(([id, criterion]) => ({ id, criterion }));
  const proof = proofWith({ expectations: status }, ['a', 'b']);
  expect(withExpectationsJudged(proof, verdictWith({ expectations }), 1).gates[0].status).toBe(judged);
});
