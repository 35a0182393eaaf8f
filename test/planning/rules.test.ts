import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { ALWAYS_ASKED, questionsFor } from '../../src/planning/checklist.js';
import { refuseUnkeptPromise } from '../../src/planning/choice.js';
import { configSchema } from '../../src/project/config/schema.js';
import { pipelineSchema } from '../../src/project/pipelines/schema.js';
import { checkDraft } from '../../src/project/stories/check-draft.js';
import { storyText } from '../../src/project/stories/draft-text.js';
import { nextStoryId } from '../../src/project/stories/ids.js';
import { readStory } from '../../src/project/stories/read.js';
import { summaryOf } from '../../src/project/stories/summary.js';
import { storySection } from '../../src/turns/prompt/story.js';
import { SAMPLE_FILES } from '../support/sample.js';
import { QUESTIONS, answer, plannedText } from './sample.js';

const shipped = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const pipelineOf = (name: string) => ({ ...pipelineSchema.parse(parse(shipped(`pipelines/${name}.yaml`))), name });
const [story, refactor] = [pipelineOf('story'), pipelineOf('refactor')];
const config = configSchema.parse({
  test_command: 'x',
  tests_dir: ['test/'],
  architecture_docs: ['docs/'],
  blocked_paths: ['src/vendor/'],
});
const terms = { config, pipeline: story, questions: QUESTIONS, attended: true };
const check = (changes = {}, more = {}) =>
  checkDraft(plannedText(changes), { ...terms, ...more }, (path) => path in SAMPLE_FILES);
const assigning = (file: string, stage?: string) => ({ technical_plan: { likely_file_changes: [{ file, stage }] } });
const mentioning = (file: string, changes: boolean) => ({
  mentions: { searched: 'git grep slug', found: [{ file, says: 'It.', changes }] },
});

describe('a planned story', () => {
  it('passes when it is whole, in an interview and without one', () => {
    expect([check().problems, check({}, { attended: false }).problems]).toEqual([[], []]);
  });

  it.each([
    ['no opening', { opening: undefined }, 'opening: is missing'],
    ['no mentions', { mentions: undefined }, 'mentions: is missing'],
    ['no search for mentions', { mentions: { searched: 'n/a', found: [] } }, 'what you searched for'],
    ['a mention of no file', mentioning('docs/made-up.md', false), 'docs/made-up.md is not a file'],
    ['a mention that must change and may not', mentioning('package.json', true), 'no stage may write package.json'],
    ['an unanswered question', { risks: QUESTIONS.slice(1).map(answer) }, 'no answer to: existing-code.'],
    [
      'a bare "nothing"',
      { risks: [...QUESTIONS.slice(1).map(answer), { question: 'existing-code', answer: 'Nothing' }] },
      'the answer to existing-code must say',
    ],
    ['a fourth ground', { left_out: [{ problem: 'X', ground: 'too-big', reason: 'It is big.' }] }, 'another-story'],
    ['no reason for leaving out', { left_out: [{ problem: 'X', ground: 'pipeline' }] }, 'reason'],
    ['filler for a reason', { left_out: [{ problem: 'X', ground: 'pipeline', reason: 'Out of scope.' }] }, 'no reason'],
    ['gaps with no ground', { gaps_left: ['Digits'] }, 'use left_out'],
    ['a path left alone for no reason', { scope: { do_not_modify: ['src/url.js'] } }, 'what is to be protected'],
    ['no files', { technical_plan: 'Just do it.' }, 'likely_file_changes: is missing'],
    ['a test for the implementer', assigning('test/a.test.js', 'implementer'), 'Give it to the tester'],
    ['a file for the verifier', assigning('src/a.js', 'verifier'), 'no stage "verifier" that writes'],
    ['a file outside the scope', assigning('bin/a.js', 'implementer'), 'Add it to scope.modify'],
    ['a file that is left alone', assigning('./package.json'), 'Settle now'],
    ['a blocked file', assigning('src/vendor/a.js', 'implementer'), 'a blocked path'],
    ['a file outside the project', assigning('../a.js'), 'outside the project'],
    ['no room for tests', { scope: { modify: ['src/slug.js', 'docs/'] } }, 'leaves the tester nowhere'],
    ['a scope that `run` refuses', { scope: { modify: ['.', '/etc'] } }, 'outside the project'],
    [
      'an approval of its own',
      { approval: { by: 'Me', at: 'now', how: 'prompt', source: 'me' } },
      "the engine's to write",
    ],
    ['another pipeline', { pipeline: 'refactor' }, 'the story pipeline has been chosen'],
  ])('is refused with %s', (_name, changes, why) => {
    expect(check(changes)).toEqual({ problems: [expect.stringContaining(why)] });
  });

  it('is refused with a file that no stage of its pipeline may write, unless an exception gives it to one', () => {
    const pipeline = { ...story, stages: story.stages.filter(({ name }) => name !== 'documenter') };
    expect(check({}, { pipeline }).problems).toEqual([
      expect.stringMatching(/^line \d+: mentions.found \(item 1\): no stage of the story pipeline may write docs/),
    ]);
    const stage_exceptions = [{ stage: 'implementer', create: 'docs/', reason: 'One sentence.' }];
    expect(check({ stage_exceptions }, { pipeline }).problems).toEqual([]);
  });

  it('needs a person for a waiver, and with none must list its assumptions', () => {
    const changes = { no_failing_test: 'A dependency bump', assumptions: undefined };
    expect(check(changes).problems).toEqual([]);
    expect(check(changes, { attended: false }).problems).toEqual([
      expect.stringContaining('only a person'),
      expect.stringContaining('assumptions: is missing'),
    ]);
  });

  it('needs a person to let a stage write what is not its own', () => {
    const changes = { stage_exceptions: [{ stage: 'implementer', create: 'test/', reason: 'It is quicker' }] };
    expect(check(changes).problems).toEqual([]);
    expect(check(changes, { attended: false }).problems).toContainEqual(
      expect.stringContaining('stage_exceptions: only a person'),
    );
  });

  it('passes in the form that the prompt shows', () => {
    const example = /```yaml\n(.*?)```/s.exec(shipped('prompts/parts/plan-story.md'))![1]!.replace(/ # .*/g, '');
    expect(checkDraft(example, { ...terms, questions: ['existing-code'] }, () => true).problems).toEqual([]);
  });

  it.each([
    'Errors say: no',
    '`x` # 1',
    '"a" or "b"',
    "it's\n  two\nlines\n\nmore",
    '{a: b}',
    '- 007',
    'null',
    `é\t${'long: # '.repeat(40)}end`,
  ])('is written so that %j reads back', (text) => {
    const base = check().stories![0];
    const written = { ...base, acceptance_criteria: [text], opening: { need: text, change: text, stays: text } };
    expect(readStory(storyText(written), 'draft')).toMatchObject({ value: written, errors: [] });
    expect(parse(storyText(written))).toEqual(written);
  });

  it('shows the person its waivers and, last, what is left out; and the stages what planning found', () => {
    const approved = check({ removes_tests: ['test/old.test.js'] }).stories![0];
    expect(summaryOf(approved, 'story')).toMatch(
      /may go: test\/old.test.js.*\nLeft out\n {2}- Punctuation[^\n]*choose first.\)$/s,
    );
    for (const text of ['Accents break links.', 'docs/architecture.md (must change)', 'Other scripts', 'Punctuation'])
      expect(storySection(approved)).toContain(text);
  });
});

it("asks the project's own questions, and those of its briefs' commonest categories", () => {
  const ours = parse(shipped('templates/plan/checklist.yaml'));
  const own = {
    questions: [
      { id: 'locale', ask: 'Which locale?' },
      { id: 'scale', ask: 'How big?' },
    ],
  };
  const ids = (...args) => questionsFor(ours, ...args).map(({ id }) => id);
  const briefs = ['security', 'security', 'correctness', 'robustness', 'docs-drift', 'complexity'].map((category) => ({
    category,
    title: `A ${category} fault`,
  }));

  expect(ids({ questions: [] }, [])).toEqual(QUESTIONS);
  expect(QUESTIONS).toEqual(expect.arrayContaining(ALWAYS_ASKED));
  expect(ids(own, briefs).slice(4)).toEqual([
    'wrong-results',
    'half-done',
    'untrusted-input',
    'scale',
    'undocumented',
    'locale',
  ]);
  expect(questionsFor(ours, own, briefs)[4].examples).toEqual(['A correctness fault']);
});

it('stops a promise that no tester would keep', () => {
  const refuse = (promise, chosen) => () => refuseUnkeptPromise(promise, chosen, [story, refactor], 'again');
  expect(refuse('Accents go.', refactor)).toThrow(/Accents go.\nThe refactor pipeline has no tester/);
  expect(refuse('Accents go.', story)).not.toThrow();
  expect(refuse(undefined, refactor)).not.toThrow();
});

it('numbers a story past every name in use', () => {
  expect(nextStoryId(['refs/heads/history-900', 'plan-040', 'notes.yaml'])).toBe('story-001');
  expect(nextStoryId(['story-2.yml', 'refs/heads/ai-story-999', 'story-010'])).toBe('story-1000');
});
