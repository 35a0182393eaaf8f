import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { GATES } from '../../src/gates/index.js';
import { loadPlan } from '../../src/project/plan/load.js';
import { frozenYaml } from '../../src/project/stories/copies.js';
import { storyIdOf } from '../../src/project/stories/file-names.js';
import { readStoryAt } from '../../src/project/stories/files.js';
import { findStory, listStories } from '../../src/project/stories/find.js';
import { rulesOf, scopeOf } from '../../src/project/stories/scope.js';
import { makeRepo, tempDir } from '../support/repo.js';

const PLACES = { stories_dir: '.harness/stories' };

function projectWith(files) {
  const root = tempDir();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return { root, top: root };
}
const read = (text, name = 'a-1.md') => readStoryAt({ root: '/p', top: '/p' }, `/p/${name}`, text);
async function storyIn(files, name) {
  const project = projectWith(files);
  const source = await readStoryAt(project, await findStory(project, PLACES, name));
  expect(source.errors).toEqual([]);
  return source;
}

const STORY = {
  story: { id: 'a-1', title: 'Slugs drop accents', description: 'Links break on accents.' },
  acceptance_criteria: ['`slug("Café")` is "cafe", and *so* on', 'Other titles stay\n- with digits\n- with dashes'],
  scope: { modify: ['src/'] },
};

describe('a story in Markdown', () => {
  const forms = fc.record({
    marker: fc.constantFrom('-', '*', '+', '1.', '7)'),
    box: fc.constantFrom('', '[ ] ', '[x] ', '[X] '),
    wrap: fc.constantFrom(' ', '\n', '\n   '),
    detail: fc.constantFrom('  -', '   *', '    -', '\t-', '    1.'),
    gap: fc.constantFrom('\n', '\n\n'),
    title: fc.constantFrom('# %', '## %', '### % ###', '%\n==='),
    heading: fc.constantFrom('# %', '## %', '#### %:', '%\n---', '**%**', '%:', '## ✅ %'),
    name: fc.constantFrom(
      'Acceptance criteria',
      'ACCEPTANCE CRITERIA',
      'acceptance Criteria',
      'Acceptance',
      'Criteria',
    ),
    end: fc.constantFrom('\n', '\r\n', '\r'),
  });

  it('is the same story however it is typed', async () => {
    const check = async ({ marker, box, wrap, detail, gap, title, heading, name, end }) => {
      const items = [
        `${marker} ${box}\`slug("Café")\` is "cafe",${wrap}and *so* on`,
        `${marker} ${box}Other titles stay\n${detail} with digits\n${detail} with dashes`,
      ];
      const parts = [
        title.replace('%', 'Slugs drop accents'),
        `Links break${wrap}on accents.`,
        heading.replace('%', name) + gap + items.join(gap),
      ];
      const text = `---\nscope:\n  modify: [src/]\n---\n${parts.join('\n\n')}\n`.replaceAll('\n', end);
      const { value, errors, warnings } = await read(text);
      expect({ value, errors, warnings }).toEqual({ value: STORY, errors: [], warnings: [] });
    };
    await fc.assert(fc.asyncProperty(forms, check), { seed: 3, numRuns: 400 });
  });

  it.each([
    '• One\n• Two,\n  wrapped',
    '    - One\n    - Two, wrapped',
    '[ ] One\n[x] Two, wrapped',
    'a) One\nb) Two, wrapped',
    '-One\n-Two, wrapped',
  ])('takes %j for a list', async (list) => {
    expect((await read(`# T\n\n## Acceptance criteria\n\n${list}\n`)).value.acceptance_criteria).toEqual([
      'One',
      'Two, wrapped',
    ]);
  });

  it('takes no criterion from a code block, a comment or another section, and keeps those sections', async () => {
    const { value } = await read(
      '# T\n\n```md\n## Acceptance criteria\n- Example\n```\n\n## Acceptance criteria\n\n- One\n<!-- - Hidden -->\n\n### Errors\n\n- Two\n\n### Out of scope\n\n- Three\n\n## Notes\n\n- Four\n',
    );
    expect(value.acceptance_criteria).toEqual(['One', 'Two']);
    expect(value.context).toMatch(/Out of scope\n\n- Three[^]*- Four/);
  });

  it.each([
    ['# T\n\nMake it fast.\n\n- somehow\n', 1, 'storyrun plan --from a-1.md'],
    ['# T\n\n## Acceptance criteria\n\n- [ ] \n', 1, 'It has no criteria'],
    ['---\nstatus: new\nscop:\n  modify: [src/]\n---\n## Criteria\n- One\n', 3, 'Did you mean "scope"?'],
    ['---\ndo_not_modify: [src/]\n---\n## Criteria\n- One\n', 2, 'belongs under `scope`'],
    ['---\nowner: @ada\ndepends_on: [a-1]\n---\n## Criteria\n- One\n', 3, 'cannot depend on itself'],
    ['---\nscope:\n  modify: [src/]\n\n## Criteria\n- One\n', 2, 'only in front matter'],
    ['# T\n---\nremoves_tests: [a.js]\n---\n## Criteria\n- One\n', 3, 'only in front matter'],
    ['---\nstory:\n  workflow: docs\n---\n## Criteria\n- One\n', 2, 'at the top level'],
    ['## Criteria\n<<<<<<< ours\n- One\n', 2, 'merge conflict'],
    [`## Criteria\n${'- One\n'.repeat(201)}`, 1, 'storyrun plan --from a-1.md` splits it'],
  ])('refuses %j at its line', async (text, line, message) => {
    expect((await read(text)).errors).toEqual([{ line, message: expect.stringContaining(message) }]);
  });

  it.each([
    ['- One\n\n**Out of scope**\n\n- No', ['One']],
    ['- One\nNotes:\n- No\n\nErrors:\n- Two', ['One', 'Two']],
    ['- One\n\n### Technical details\n- No', ['One']],
    ['- One\n\nErrors:\n2. Two\n3. Three', ['One', 'Two', 'Three']],
    ['These hold:\n• One\n\n- Two\n• Three', ['One', 'Two', 'Three']],
    ['- One\n\n### Removed users\n- Two', ['One', 'Two']],
    ['- One\n## Further acceptance criteria\n- Two\n## Acceptance criteria: API\n- Three', ['One', 'Two', 'Three']],
    ['- One\n## Acceptance criteria summary\n- No', ['One']],
    ['1. It prints:\n  ```\n  hello\n  ```\n2. Two', ['It prints:\n```\nhello\n```', 'Two']],
    ['- #12 is fixed\n- > 5 are paged\n- # of books shows', ['#12 is fixed', '> 5 are paged', '# of books shows']],
  ])('neither loses, alters nor invents a criterion in %j', async (list, criteria) => {
    const { value, warnings } = await read(`# T\n\n## Acceptance criteria\n\n${list}\n`);
    expect([value.acceptance_criteria, warnings]).toEqual([criteria, []]);
  });

  it.each([
    'It must also be fast.',
    '| in | out |\n|-|-|\n| a | b |',
    '### Tasks\n- A task can be added',
    '## Do not modify\n- lib/',
    '## Scope\n- modify: src/',
  ])('warns that %j is only context', async (more) => {
    const { warnings } = await read(`## Acceptance criteria\n- One\n\n${more}\n`);
    expect(warnings).toEqual([{ line: 4, message: expect.stringContaining('only context') }]);
  });

  it.each(['due date: today\nscope:', 'score: 3\n"scope":'])('keeps the scope after %j', async (keys) => {
    const { value } = await read(`---\n${keys}\n  modify: [src/]\nno_failing_test:a rename\n---\n## Criteria\n- One\n`);
    expect(value).toMatchObject({ scope: { modify: ['src/'] }, no_failing_test: 'a rename' });
  });

  it('is refused beside another whose name gives the same id, since they would share a run', async () => {
    const [file, other] = ['in', 'out'].map((way) => `.harness/stories/Login - sign ${way}.md`);
    const text = '## Criteria\n- One\n';
    const { top } = makeRepo({ '.harness/config.yaml': 'test_command: npm test\n', [file]: text, [other]: text });
    await expect(loadPlan({ root: top, top }, file, { gates: GATES })).rejects.toThrow(/sign out.md has the same name/);
  });

  it('is listed beside the YAML ones, but a README is not', async () => {
    const project = projectWith({
      '.harness/stories/a-2.md': '',
      '.harness/stories/a-10.yaml': '',
      '.harness/stories/README.md': '',
    });
    expect((await listStories(project, PLACES)).map(storyIdOf)).toEqual(['a-2', 'a-10']);
  });
});

const task = (number, keys = '') => ({
  [`backlog/tasks/shop-${number} - Sort-the-shelf-(again).md`]: `---
id: SHOP-${number}
title: 'Shelf: sort by title'
assignee: [@ada]
${keys}
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Readers cannot find a book.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 Books are sorted by title
- [x] #2 "The" is ignored
<!-- AC:END -->

## Definition of Done
- [ ] #1 The linter passes
`,
});

describe("another tool's spec", () => {
  it('may be a Backlog.md task', async () => {
    const { value, warnings } = await storyIn(task(7, 'dependencies:\n  - SHOP-3\n  - task-4.1'), 'shop-7');
    expect([value, warnings]).toEqual([
      {
        story: { id: 'shop-7', title: 'Shelf: sort by title', description: 'Readers cannot find a book.' },
        acceptance_criteria: ['Books are sorted by title', '"The" is ignored'],
        context: expect.stringMatching(/Definition of Done[^]*The linter passes[^]*assignee: \[@ada\]/),
        depends_on: ['shop-3', 'shop-4.1'],
      },
      [],
    ]);
  });

  it('may be an OpenSpec change', async () => {
    const scenario = (name) => `#### Scenario: ${name}\n- **WHEN** a reader\n  asks\n- **THEN** it is so\n`;
    const files = {
      'openspec/changes/sort-shelf/proposal.md': '## Why\nNobody finds a book.\n\n## What Changes\n- Sorting\n',
      'openspec/changes/sort-shelf/.openspec.yaml': 'schema: spec-driven\ndependsOn: [add-shelf]\n',
      'openspec/changes/sort-shelf/tasks.md': '## 1. Code\n- [ ] 1.1 Compare titles\n',
      'openspec/changes/sort-shelf/specs/shelf/spec.md': `## ADDED Requirements\n### Requirement: Order\nIt SHALL sort.\n\n${scenario('By title')}${scenario('Empty')}\n## REMOVED Requirements\n### Requirement: Shuffle\n${scenario('Gone')}`,
    };
    const { value, specFiles } = await storyIn(files, 'openspec/changes/sort-shelf/');
    expect(value).toMatchObject({
      story: { id: 'sort-shelf', title: 'Sort shelf', description: 'Nobody finds a book.' },
      acceptance_criteria: ['By title', 'Empty'].map(
        (name) => `Scenario: ${name}\n- **WHEN** a reader asks\n- **THEN** it is so`,
      ),
      context: expect.stringMatching(/Sorting[^]*It SHALL sort[^]*Scenario: Gone[^]*Compare titles[^]*spec-driven/),
      depends_on: ['add-shelf'],
    });
    expect(specFiles.toSorted()).toEqual(Object.keys(files).sort());
  });

  it('may be a spec-kit feature', async () => {
    const story = (n) =>
      `### User Story ${n} - Browse (Priority: P${n})\n\n**Acceptance Scenarios**:\n\n1. **Given** ${n} books, **When** I look, **Then** I see ${n}\n\n---\n`;
    const spec = `# Feature Specification: Sorted shelf\n\n**Status**: Draft\n\n## User Scenarios & Testing *(mandatory)*\n\n${story(1)}\n${story(2)}\n### Edge Cases\n\n- No books\n\n## Requirements\n\n- **FR-001**: It MUST sort by [NEEDS CLARIFICATION: what]\n`;
    const { value, warnings } = await storyIn(
      { 'specs/001-shelf/spec.md': spec, 'specs/001-shelf/plan.md': 'Use a collator.' },
      'specs/001-shelf/spec.md',
    );
    expect(value.story).toEqual({ id: '001-shelf', title: 'Sorted shelf' });
    expect(value.acceptance_criteria).toEqual(
      [1, 2].map((n) => `**Given** ${n} books, **When** I look, **Then** I see ${n}`),
    );
    expect(value.context).toMatch(/User Story 2.*\n\n\(Criterion 2\.\)[^]*No books[^]*FR-001[^]*Use a collator/);
    expect(warnings).toMatchObject([{ message: expect.stringContaining('question is open') }]);
  });

  it.each([
    [
      'requirements.md',
      '# Requirements Document\n\n## Introduction\n\nOrder.\n\n## Requirements\n\n### Requirement 1\n\n**User Story:** As a reader.\n\n#### Acceptance Criteria\n\n1. WHEN a THEN b\n\n### Requirement 2\n\n#### Acceptance Criteria\n\n1. WHEN c THEN d\n',
    ],
    [
      'bugfix.md',
      '# Bugfix Requirements Document\n\n## Introduction\n\nOrder.\n\n### Current Behavior (Defect)\n\n1.1 WHEN a THEN x\n\n### Expected Behavior (Correct)\n\n2.1 WHEN a THEN b\n\n### Unchanged Behavior (Regression Prevention)\n\n3.1 WHEN c THEN d\n',
    ],
  ])('may be a Kiro spec with a %s', async (name, text) => {
    expect((await storyIn({ [`.kiro/specs/sort-shelf/${name}`]: text }, 'sort-shelf')).value).toMatchObject({
      story: { id: 'sort-shelf', title: 'Sort shelf', description: 'Order.' },
      acceptance_criteria: ['WHEN a THEN b', 'WHEN c THEN d'],
    });
  });

  it('has a scenario wherever a section has the steps of one', async () => {
    const { value } = await read(
      '# T\n\n### S1: Look\n\n- **Given** a book\n- **Then** I see it\n\n### Risks\n\n- None\n',
    );
    expect(value.acceptance_criteria).toEqual(['S1: Look\n- **Given** a book\n- **Then** I see it']);
  });

  it('waits for no dependency that was finished by hand, and is closed to every stage', async () => {
    const [moved] = Object.values(task(2));
    const files = {
      ...task(1, 'status: Done'),
      'backlog/completed/shop-2 - Old.md': moved,
      ...task(3, 'status: To Do'),
    };
    const own = task(4, 'dependencies: [SHOP-1, SHOP-2, SHOP-3]');
    const { top } = makeRepo({ '.harness/config.yaml': 'test_command: npm test\n', ...files, ...own });
    const { plan } = await loadPlan({ root: top, top }, Object.keys(own)[0], { gates: GATES });
    expect(plan.story.depends_on).toEqual(['shop-3']);
    const { restrictionOf } = rulesOf(scopeOf(plan));
    expect([own, task(3)].map((one) => restrictionOf(Object.keys(one)[0]))).toEqual(['blocked', undefined]);
  });

  it('reads as the same story from its frozen copy, away from its dependencies', async () => {
    const change = (name, keys = '') => ({
      [`openspec/changes/${name}/proposal.md`]: '## Acceptance criteria\n- One\n',
      [`openspec/changes/${name}/.openspec.yaml`]: keys,
    });
    const own = task(4, 'dependencies: [SHOP-1, SHOP-3]');
    const { top } = makeRepo({
      '.harness/config.yaml': 'test_command: npm test\n',
      ...{ ...task(1, 'status: Done'), ...task(3), ...own },
      ...{ ...change('archive/2025-01-02-old'), ...change('open'), ...change('new', 'dependsOn: [old, open]') },
    });
    const load = async (file) => (await loadPlan({ root: top, top }, file, { gates: GATES })).plan;
    const [ofFile, ofFolder] = [await load(Object.keys(own)[0]), await load('openspec/changes/new/proposal.md')];
    for (const [plan, text, open] of [
      [ofFile, frozenYaml(ofFile), 'shop-3'],
      [ofFolder, ofFolder.storyText, 'open'],
    ]) {
      const copy = join(tempDir(), `${plan.story.story.id}.yaml`);
      writeFileSync(copy, text);
      expect((await load(copy)).story).toEqual({ ...plan.story, depends_on: [open] });
    }
  });

  it('is refused as a folder that holds none', async () => {
    await expect(findStory(projectWith({ 'docs/a/b.md': '' }), PLACES, 'docs/a')).rejects.toThrow('holds no spec');
  });
});
