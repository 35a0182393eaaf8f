import { readFileSync } from 'node:fs';
import { MAX_OUTPUT_BYTES } from '../../src/agents/outputs/check.js';
import { verdictSchema } from '../../src/agents/outputs/schemas.js';
import { SEARCHED_BYTES } from '../../src/gates/app/plain-checks.js';
import { MOST_DIFF_FILES, MOST_LOG_ITEMS } from '../../src/dashboard/limits.js';
import { MAX_LOG_BYTES } from '../../src/engine/logs.js';
import { LONGEST_BODY } from '../../src/forge/pull-text.js';
import { MAX_TEXT_BYTES } from '../../src/gates/diff/read-change.js';
import { MAX_REPORT_BYTES } from '../../src/gates/reports/read.js';
import { MAX_FILE_BYTES } from '../../src/platform/files/decode.js';
import { DEFAULT_CAP } from '../../src/platform/jobs/capped-file.js';
import { MAX_LINE_BYTES } from '../../src/platform/jobs/lines.js';
import { packagePath } from '../../src/platform/package.js';
import { LIMITS as YAML_LIMITS } from '../../src/platform/yaml/values.js';
import { MAX_FILE_BYTES as MAX_RECORD_FILE_BYTES } from '../../src/pool/checkpoint.js';
import { MAX_PROMPT_BYTES, MAX_TEMPLATE_BYTES } from '../../src/project/pipelines/template.js';
import { MAX_CRITERIA } from '../../src/project/stories/schema.js';
import { LONGEST_REPORT } from '../../src/reporting/review/markdown.js';
import { MAX_KEPT_FILES } from '../../src/run/folder/turn-files.js';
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
  ["An agent's output file", MAX_OUTPUT_BYTES / 1000],
  ["One line of an agent's stream", MAX_LINE_BYTES / 2 ** 20],
  ["The dashboard's log", MOST_LOG_ITEMS],
  ["The dashboard's diff", MOST_DIFF_FILES],
  ["A story's acceptance", MAX_CRITERIA],
  ['A file of `test_report`', MAX_REPORT_BYTES / 1e6],
  ['YAML,', YAML_LIMITS.values],
  ["A prompt's template,", MAX_TEMPLATE_BYTES / 1000],
  ['The files kept', MAX_KEPT_FILES],
  ['A file of the record', MAX_RECORD_FILE_BYTES / 1e6],
  ['`report.md`', LONGEST_REPORT],
  ["A pull request's", LONGEST_BODY],
  ["A job's stdout,", DEFAULT_CAP.headBytes / 2 ** 20],
  ["Each of the engine's", MAX_LOG_BYTES / 1e6],
  ['A file whose text', MAX_TEXT_BYTES / 1000],
  ["The output that a build's", SEARCHED_BYTES / 1e6],
])('states the limit that the code has: %s', (what, limit) => {
  expect(stated(what)).toBe(limit);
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
