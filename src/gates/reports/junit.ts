import { createReadStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { Parser } from 'htmlparser2';
import { glob } from 'tinyglobby';
import { exists, orIfMissing } from '../../platform/files/files.js';
import { oneLine, printable } from '../../platform/text.js';
import type { TestCase } from '../rules/tests.js';
import { readJestReport, type Report } from './index.js';

type Attributes = Record<string, string>;

const MAX_REPORT_BYTES = 250_000_000;
const MESSAGE_LENGTH = 240;
const SUITES = ['testsuite', 'testsuites'];
const looksLikeFile = (text: string): boolean => /^[^\s:]+\/[^:]*\.[a-z]\w{0,5}$|^\S+\.[cm]?[jt]sx?$/.test(text);

// node:test and vitest repeat the message in the text, and then the stack.
const withoutStack = (text: string): string => text.split(/\n\s*(?:at |❯ |\[?Error[ :].*(?:ERR_TEST_FAILURE))/)[0]!;

/** The files that `pattern`, a file, a folder or a glob, names in `dir`. */
export async function findReports(dir: string, pattern: string): Promise<string[]> {
  const found = await orIfMissing(stat(resolve(dir, pattern)), undefined);
  if (found?.isFile()) return [resolve(dir, pattern)];
  const options = { absolute: true, dot: true, followSymbolicLinks: false, ignore: ['**/node_modules', '**/.git'] };
  const files = found
    ? await glob('**/*.xml', { ...options, cwd: resolve(dir, pattern) })
    : await glob(pattern, { ...options, cwd: dir });
  return files.sort();
}

/** All tests in the reports; undefined when there is no report. */
export async function readReports(
  dir: string,
  pattern: string,
  mayRead: (file: string) => Promise<boolean> = async () => true,
): Promise<Report | undefined> {
  const files = await findReports(dir, pattern);
  if (files.length === 0) return undefined;
  const roots = [await realpath(dir), dir];
  const lists: TestCase[][] = [];
  for (const file of files) {
    if (!(await mayRead(file))) return { problem: `${relative(dir, file)} leads out of the sandbox` };
    if ((await stat(file)).size > MAX_REPORT_BYTES)
      return { problem: `${relative(dir, file)} is larger than ${MAX_REPORT_BYTES / 1e6} MB, the most that is read` };
    const tests = await (file.endsWith('.json') ? readJestReport : readReport)(file, roots);
    if (!tests) return { problem: `${relative(dir, file)} is cut short or is not JUnit XML` };
    lists.push(await fromTop(tests, dir, relative(dir, dirname(file))));
  }
  return { tests: lists.flat() };
}

/** A package's report names files from the package's folder, and another package may have files of the same names. */
async function fromTop(tests: TestCase[], dir: string, folder: string): Promise<TestCase[]> {
  if (!folder) return tests;
  const moved = new Map<string | undefined, string>();
  for (const file of new Set(tests.flatMap((test) => test.file ?? [])))
    if (await exists(join(dir, folder, file))) moved.set(file, join(folder, file));
  return tests.map((test) => {
    const file = moved.get(test.file);
    return file ? { ...test, file, name: test.name === test.file ? file : test.name } : test;
  });
}

/** Undefined unless the report is whole. `roots` are taken off absolute paths, so that two clones give the same names. */
export async function readReport(file: string, roots: string[]): Promise<TestCase[] | undefined> {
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
