import { readFileSync } from 'node:fs';
import { missingBrowser } from '../../src/gates/app/find-browser.js';
import { GATES } from '../../src/gates/index.js';
import { packagePath } from '../../src/platform/package.js';
import { additionsTo } from '../../src/project/stories/additions.js';
import { storyText } from '../../src/project/stories/draft-text.js';
import { readStory } from '../../src/project/stories/read.js';
import { validateProject } from '../../src/project/validate.js';
import { tempDir, writeFiles } from '../support/repo.js';

const HEAD = 'story:\n  id: s1\n  title: T\nacceptance_criteria: [A]\n';
const APP = 'app:\n  command: npm start\n';
const read = (more: string) => readStory(HEAD + more, 's1');

it('reads checks as people write them, and writes them back', () => {
  const { value, errors } = read(`${APP}checks:
  - name: Totals: shown
    browser:
      - fill: #amount
        value: 12
      - click: role=button[name="Add"]
      - see: Order #1
        within: #total
  - request:
      method: POST
      path: /books?draft=1
      body:
        pages: 12
        read: false
    status: 400
    contains: [title, 12]
`);
  expect(errors).toEqual([]);
  expect(value?.checks).toEqual([
    {
      name: 'Totals: shown',
      browser: [
        { fill: '#amount', value: '12' },
        { click: 'role=button[name="Add"]' },
        { see: 'Order #1', within: '#total' },
      ],
    },
    {
      request: { method: 'POST', path: '/books?draft=1', body: { pages: 12, read: false } },
      status: 400,
      contains: ['title', '12'],
    },
  ]);
  expect(readStory(storyText(value!), 's1').value).toEqual(value);
  expect(additionsTo(value!, [read('').value!])).toHaveLength(2);
});

it.each([
  ['checks:\n  - request: {path: /}\n', /need a running app. Add `app`/],
  [`${APP}checks:\n  - request: {path: /}\n    staus: 200\n`, /Unknown key "staus".*Did you mean "status"/],
  [`${APP}checks:\n  - request: {method: GET}\n`, /request.path is missing/],
  [`${APP}checks:\n  - request: {path: books}\n`, /books must be a path in the app/],
  [`${APP}checks:\n  - browser:\n      - click: text=Add\n`, /needs a "see" or "not_see" step/],
  [`${APP}checks:\n  - browser:\n      - fill: input\n      - see: A\n`, /value is missing/],
  [`${APP}checks:\n  - The page loads\n`, /expected keys with values/],
  [`${APP}  ready_path: health\nchecks:\n  - request: {path: /}\n`, /ready_path: expected a path/],
])('refuses %j', (text, message) => {
  expect(read(text).errors).toMatchObject([{ message: expect.stringMatching(message) }]);
});

async function validated(more: string, files = {}) {
  const root = tempDir();
  writeFiles(root, {
    '.harness/config.yaml': 'test_command: make\n',
    '.harness/stories/s1.yaml': HEAD + more,
    ...files,
  });
  const [entry] = await validateProject({ root, top: root }, ['s1'], GATES, (plan) =>
    missingBrowser(plan, { STORYRUN_BROWSER: 'no-such-browser' }),
  );
  return entry;
}

it('only notes a missing browser, and only for browser checks', async () => {
  expect(await validated(`${APP}checks:\n  - request: {path: /}\n`)).toMatchObject({ ok: true, warnings: [] });
  expect(await validated(`${APP}checks:\n  - browser: [{see: A}]\n`)).toMatchObject({
    ok: true,
    warnings: [expect.stringMatching(/no Chromium.*STORYRUN_BROWSER/)],
  });
});

it('refuses checks that no gate would run', async () => {
  const pipeline = readFileSync(packagePath('pipelines/quick.yaml'), 'utf8').replace(/^ {2}checks:.*\n/m, '');
  expect(
    (await validated('pipeline: quick\nchecks:\n  - file: a\n', { '.harness/pipelines/quick.yaml': pipeline })).errors,
  ).toEqual([expect.stringMatching(/s1.yaml:6: checks: the quick pipeline has no `checks` gate/)]);
});
