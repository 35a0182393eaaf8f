import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { criteriaOfIssue, requestOfFile } from '../../src/planning/spec-request.js';
import { asApproved, summaryOfAll, withIds } from '../../src/planning/split.js';
import { configSchema } from '../../src/project/config/schema.js';
import { pipelineSchema } from '../../src/project/pipelines/schema.js';
import { checkDraft } from '../../src/project/stories/check-draft.js';
import { storyText } from '../../src/project/stories/draft-text.js';
import { readStory } from '../../src/project/stories/read.js';
import { useHome } from '../support/project.js';
import { QUESTIONS, plannedText, splitText, taking } from './sample.js';

const shipped = readFileSync(new URL('../../pipelines/story.yaml', import.meta.url), 'utf8');
const pipeline = { ...pipelineSchema.parse(parse(shipped)), name: 'story' };
const config = configSchema.parse({ test_command: 'x', tests_dir: ['test/'], architecture_docs: ['docs/'] });
const GIVEN = ['Accents go', 'Scenario: spaces\n- **WHEN** a title has # spaces\n- **THEN** they go', 'Digits stay.'];
const check = (text: string, criteria = GIVEN) =>
  checkDraft(
    text,
    { config, pipeline, questions: QUESTIONS, attended: false, criteria, stories: ['story-001'] },
    () => true,
  );
const own = (...acceptance_criteria: string[]) => ({ acceptance_criteria });
const named = (id: string, ...depends_on: string[]) => ({ story: { id, title: id }, depends_on, ...own(id) });
const criteriaIn = (text: string, given?: string[]) =>
  check(text, given).stories?.map(({ acceptance_criteria }) => acceptance_criteria);

describe('a split', () => {
  it("has the request's criteria in the request's words, whether they are numbered or copied", () => {
    expect(criteriaIn(splitText(taking('2-3'), { ...taking(1), ...own('Case goes') }))).toEqual([
      GIVEN.slice(1),
      [GIVEN[0], 'Case goes'],
    ]);
    const copied = splitText(own('accents  go.', 'Digits stay'), taking(2));
    expect(criteriaIn(copied)).toEqual([[GIVEN[0], GIVEN[2]], [GIVEN[1]]]);
    expect(criteriaIn(JSON.stringify(parse(copied), null, 2))).toEqual(criteriaIn(copied));
    for (const written of ['[1, 2-3]', '1-2, 3'])
      expect(criteriaIn(`${plannedText(own())}request_criteria: ${written}\n`)).toEqual([GIVEN]);
  });

  it('keeps both of two criteria that a spec words alike', () => {
    expect(criteriaIn(splitText(taking(1), own('Same')), ['Same', 'Same'])).toEqual([['Same'], ['Same']]);
  });

  it.each([
    ['a criterion missing', splitText(taking(1), own('Other')), 'in no story: 2-3. Put each number'],
    ['a criterion missing from a single story', plannedText(taking('1-2')), 'Number 3 is "Digits stay."'],
    ['a criterion reworded', splitText(taking('2-3'), own('Accents vanish')), 'in no story: 1.'],
    ['a number twice', splitText(taking('1-3'), taking(2)), 'criterion 2 of the request is already in "Part 1"'],
    ['a number and its copy', splitText(taking('1-3'), own('Accents go')), 'criterion 1 of the request is already'],
    ['a number too high', splitText(taking('1-3'), taking('4-9999999999')), 'numbers from 1 to 3'],
    [
      'a story with no criterion',
      splitText(taking('1-3'), taking()),
      'stories (item 2) acceptance_criteria: is missing',
    ],
    ['a story that is not whole', splitText(taking(1), { ...taking(2, 3), opening: undefined }), '(item 2) opening'],
    ['a waiver', splitText(taking(1), { ...taking(2, 3), no_failing_test: 'It is hard' }), 'only a person'],
  ])('is refused with %s', (_name, text, why) => {
    expect(check(text)).toEqual({ problems: expect.arrayContaining([expect.stringContaining(why)]) });
  });

  it.each([
    ['a criterion twice', [own('It works'), own('it works.')], 'this criterion is already in "Part 1"'],
    ['a cycle', [named('a', 'b'), named('b', 'a')], 'depending on b makes a cycle'],
    ['a story that needs itself', [named('a'), named('b', 'b')], 'makes a cycle'],
    ['an unknown dependency', [named('first'), named('b', 'frist')], 'Did you mean "first"?'],
    ['one name twice', [named('a'), { ...named('a'), ...own('Other') }], 'also named "a"'],
    ['numbers of nothing', [own('One'), { ...taking(1), ...own('Two') }], 'has no numbered criteria'],
  ])('of a sentence is refused with %s', (_name, parts, why) => {
    expect(check(splitText(...parts), [])).toEqual({ problems: [expect.stringContaining(why)] });
  });

  it('is the only way to plan more criteria than a story may have', () => {
    const many = Array.from({ length: 250 }, (_, at) => `Rule ${at}`);
    expect(check(plannedText(taking('1-250')), many).problems).toEqual([expect.stringContaining('Split it')]);
    expect(criteriaIn(splitText(taking('1-125'), taking('126-250')), many)?.flat()).toEqual(many);
  });

  it('becomes a chain, of which only the last story closes the request', () => {
    const { stories } = check(splitText(named('a'), named('b', 'a', 'story-001'), named('c')), []);
    expect(summaryOfAll(stories!, 'story')).toMatch(
      /^Story 1 of 3: a .*Story 3 of 3.*\n3\. c \(1 criterion, 1 left out\)$/s,
    );
    const request = { text: 'All', source: 'issue 7', closes: ['#7'], briefKey: 'key', dependsOn: ['back-1'] };
    const approved = asApproved(stories!, request, 'story', { by: 'Me', at: 'now', how: 'flag' });
    const read = withIds(approved, ['s-1', 's-2', 's-3']).map(
      (story) => readStory(storyText(story), story.story.id).value!,
    );

    expect(read.map(({ depends_on, brief_key, approval }) => [depends_on, brief_key, approval!.closes])).toEqual([
      [['back-1', 'story-001'], undefined, undefined],
      [['s-1'], undefined, undefined],
      [['s-2'], 'key', ['#7']],
    ]);
    expect(read[1].context).toMatch(/story 2 of 3.*2\. b \(this one\)\n3\. c/s);
  });
});

describe('a request', () => {
  const home = useHome();
  function from(path: string, files: Record<string, string>) {
    const { root } = home.project({ files });
    const context = { place: { project: { root, top: root } }, config, storyIds: ['back-1'] };
    return requestOfFile(context, join(root, path));
  }

  it.each(['changes/add-days', 'changes/add-days/proposal.md'])('from %s has the whole spec', async (path) => {
    const request = await from(path, {
      'changes/add-days/proposal.md': '## Why\n\nHours are awkward.\n',
      'changes/add-days/design.md': 'Use a table.\n',
      'changes/add-days/specs/time/spec.md': '### Requirement: Days\n\n#### Scenario: A day\n- **WHEN** 1d\n',
    });
    expect(request).toMatchObject({
      title: 'Add days',
      source: 'the spec changes/add-days',
      criteria: ['Scenario: A day\n- **WHEN** 1d'],
      text: expect.stringMatching(/Hours are awkward.*specs\/time\/spec.md.*Use a table/s),
    });
  });

  it('may have more criteria than a story, or none', async () => {
    const list = Array.from({ length: 201 }, (_, at) => `- Rule ${at}\r\n`).join('');
    const keys = '---\ntitle: Rules\ndependencies: [back-1]\n---\n';
    expect(await from('big.md', { 'big.md': `${keys}## Acceptance criteria\r\n${list}` })).toMatchObject({
      title: 'Rules',
      criteria: { length: 201 },
      dependsOn: ['back-1'],
    });
    const yaml = `story:\n  id: big\n  title: Rules\nacceptance_criteria:\n${list}`;
    expect((await from('big.yaml', { 'big.yaml': yaml })).criteria).toHaveLength(201);
    expect(await from('wish.txt', { 'wish.txt': 'Drop accents\n' })).toMatchObject({ criteria: [], title: undefined });
  });

  it('is refused from a folder that holds no spec', async () => {
    await expect(from('src', {})).rejects.toThrow('holds no spec');
  });

  it('takes only a list of acceptance criteria from an issue', () => {
    expect(criteriaOfIssue('It fails.\n\n### Acceptance criteria\n- [ ] It works')).toEqual(['It works']);
    expect(criteriaOfIssue('It fails.\n\n### Requirements\n- Node 20')).toEqual([]);
  });
});
