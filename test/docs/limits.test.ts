import { readFileSync } from 'node:fs';
import { MAX_OUTPUT_BYTES } from '../../src/agents/outputs/check.js';
import { verdictSchema } from '../../src/agents/outputs/schemas.js';
import { MOST_DIFF_FILES, MOST_LOG_ITEMS } from '../../src/dashboard/limits.js';
import { MAX_FILE_BYTES } from '../../src/platform/files/decode.js';
import { MAX_LINE_BYTES } from '../../src/platform/jobs/lines.js';
import { packagePath } from '../../src/platform/package.js';
import { MAX_PROMPT_BYTES } from '../../src/project/pipelines/template.js';
import { checkedMessage } from '../../src/run/handle/control.js';
import { MAX_SIGNED_BYTES } from '../../src/run/handle/remote-requests.js';

const table = readFileSync(packagePath('docs/operations.md'), 'utf8').split('## Limits on size')[1]!;

/** The first number in the limit of the row that starts so. */
function stated(what: string) {
  const row = table.split('\n').find((line) => line.startsWith(`| ${what} `))!;
  return Number(/[\d,]+/.exec(row.split('|')[2]!)![0].replaceAll(',', ''));
}

it.each([
  ['A story,', MAX_FILE_BYTES / 2 ** 20],
  ['A request to another machine', MAX_SIGNED_BYTES / 1000],
  ['A prompt', MAX_PROMPT_BYTES / 1000],
  ['An output that an agent owes', MAX_OUTPUT_BYTES / 1000],
  ["One line of an agent's stream", MAX_LINE_BYTES / 2 ** 20],
  ["The dashboard's log", MOST_LOG_ITEMS],
  ["The dashboard's diff", MOST_DIFF_FILES],
])('states the limit that the code has: %s', (what, limit) => {
  expect(stated(what)).toBe(limit);
});

// These are private to their files.
it.each([
  ["A story's acceptance", 'project/stories/schema.ts', 'MAX_CRITERIA', 1],
  ['A file of `test_report`', 'gates/reports/junit.ts', 'MAX_REPORT_BYTES', 1e6],
  ['YAML,', 'platform/yaml/values.ts', 'values', 1],
  ["A prompt's template,", 'project/pipelines/template.ts', 'MAX_TEMPLATE_BYTES', 1000],
  ['The files kept', 'run/folder/turn-files.ts', 'MAX_KEPT_FILES', 1],
  ['A file of the record', 'pool/checkpoint.ts', 'MAX_FILE_BYTES', 1e6],
  ['`report.md`', 'reporting/report/sections.ts', 'LONGEST_REPORT', 1],
  ["A pull request's", 'forge/pull-text.ts', 'LONGEST_BODY', 1],
  ["A job's stdout,", 'platform/jobs/capped-file.ts', 'headBytes', 1],
  ["Each of the engine's", 'engine/logs.ts', 'MAX_LOG_BYTES', 1e6],
  ['A file whose text', 'gates/read-change.ts', 'MAX_TEXT_BYTES', 1000],
  ["The output that a build's", 'build/checks/plain-checks.ts', 'SEARCHED_BYTES', 1e6],
])('states the limit that the source has: %s', (what, file, name, unit) => {
  const written = new RegExp(`${name}(?: =|:) ([\\d_]+)`).exec(readFileSync(packagePath(`src/${file}`), 'utf8'))![1]!;
  expect(stated(what) * unit).toBe(Number(written.replaceAll('_', '')));
});

it('takes a message of the stated length, and refuses a longer one', () => {
  const most = stated('The text of');
  expect(checkedMessage('x'.repeat(most))).toHaveLength(most);
  expect(() => checkedMessage('x'.repeat(most + 1))).toThrow(`the most is ${most}`);
});

it('takes a verdict of the stated size, and refuses a larger one', () => {
  const fits = (length: number, count: number) => {
    const issues = Array.from({ length: count }, () => ({ location: 'a', problem: 'x'.repeat(length), required: 'b' }));
    return verdictSchema.safeParse({ status: 'failed', criteria: [], issues }).success;
  };
  const [length, count] = [stated('A text in a JSON output,'), stated('Findings,')];
  expect([fits(length, count), fits(length + 1, 1), fits(1, count + 1)]).toEqual([true, false, false]);
});
