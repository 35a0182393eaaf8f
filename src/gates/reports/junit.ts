import { createReadStream } from 'node:fs';
import { Parser } from 'htmlparser2';
import { oneLine, printable } from '../../platform/text.js';
import { MESSAGE_LENGTH, type FileFormat } from './format.js';
import type { TestCase } from './test-case.js';

export const junitFormat: FileFormat = {
  source: 'file',
  name: 'JUnit XML',
  // People give such reports all kinds of names.
  matches: (path) => !path.endsWith('.json'),
  read: readJUnit,
};

type Attributes = Record<string, string>;
const SUITES = ['testsuite', 'testsuites'];
const looksLikeFile = (text: string): boolean => /^[^\s:]+\/[^:]*\.[a-z]\w{0,5}$|^\S+\.[cm]?[jt]sx?$/.test(text);

// node:test and vitest repeat the message in the text, and then the stack.
const withoutStack = (text: string): string => text.split(/\n\s*(?:at |❯ |\[?Error[ :].*(?:ERR_TEST_FAILURE))/)[0]!;

/** Undefined unless the report is whole. `roots` are taken off absolute paths, so that two clones give the same names. */
export async function readJUnit(file: string, roots: string[]): Promise<TestCase[] | undefined> {
  const tidy = (text = ''): string =>
    roots.reduce((rest, root) => rest.replaceAll(`file://${root}/`, '').replaceAll(`${root}/`, ''), printable(text));
  const tests: TestCase[] = [];
  const suites: Attributes[] = [];
  let test: TestCase | undefined;
  let failureText: string | undefined;
  let whole = false;

  function begin(attributes: Attributes): TestCase {
    // node:test escapes quotes twice.
    const label = (text?: string): string => tidy(text).replaceAll('&quot;', '"').trim();
    const name = label(attributes.name);
    const groups = [...suites.map((suite) => label(suite.name)), label(attributes.classname)];
    // node:test names a file as a test, by its absolute path, when the file itself reported none.
    const ownFile = roots.some((root) => attributes.name?.startsWith(`${root}/`)) && /\.\w+$/.test(name) ? name : '';
    const stated = attributes.file ?? suites.findLast((suite) => suite.file)?.file;
    const suiteFile = groups.length > 1 && groups.at(-1) === groups.at(-2) && groups.findLast(looksLikeFile);
    const unrunFile = attributes.classname === 'Test suite failed to run' && name;
    const file = tidy(stated).replace(/^\.\//, '') || ownFile || suiteFile || unrunFile || undefined;
    const says = (group: string): boolean => !['', 'test', 'pytest', 'undefined', file, name].includes(group);
    return { name, group: [...new Set(groups.filter(says))].join(' > '), ...(file && { file }), status: 'passed' };
  }

  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        if (SUITES.includes(tag)) {
          suites.push(tag === 'testsuite' ? attributes : {});
          whole = false;
        } else if (tag === 'testcase') {
          tests.push((test = begin(attributes)));
        } else if (test && tag === 'skipped') {
          // A to-do test that fails is listed as both, and does not fail the suite.
          if (test.status === 'passed' || attributes.type === 'todo') test.status = 'skipped';
        } else if (test && test.status === 'passed' && (tag === 'failure' || tag === 'error')) {
          test.status = 'failed';
          if (test.name === test.file || attributes.message === 'collection failure') test.unloaded = true;
          failureText = attributes.message ? `${attributes.message}\n` : '';
        }
      },
      ontext(text) {
        if (failureText !== undefined && failureText.length < 4 * MESSAGE_LENGTH) failureText += text;
      },
      onclosetag(tag, implied) {
        if (test && failureText !== undefined)
          test.message = oneLine(tidy(withoutStack(failureText)).replaceAll('&quot;', '"'), MESSAGE_LENGTH);
        failureText = undefined;
        if (tag === 'testcase') test = undefined;
        if (!SUITES.includes(tag)) return;
        suites.pop();
        // A tag that closes itself counts as implied too, but only the end of the input closes one after `ended`.
        whole = suites.length === 0 && !(implied && ended);
      },
    },
    { xmlMode: true },
  );
  let ended = false;
  for await (const chunk of createReadStream(file, 'utf8')) parser.write(chunk as string);
  ended = true;
  parser.end();
  return whole ? tests : undefined;
}
