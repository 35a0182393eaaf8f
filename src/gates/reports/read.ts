import { createReadStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { glob } from 'tinyglobby';
import { exists, orIfMissing } from '../../platform/files/files.js';
import { isGap } from '../../platform/jobs/capped-file.js';
import { oneLine, printable } from '../../platform/text.js';
import { MESSAGE_LENGTH } from './format.js';
import { REPORT_FORMATS } from './index.js';
import type { TestCase } from './test-case.js';

export type Report = { tests: TestCase[] } | { problem: string };

export const MAX_REPORT_BYTES = 250_000_000;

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

/** Reads the tests from all the files that `pattern` names. Returns undefined if there is no such file. */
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
    const formats = REPORT_FORMATS.filter((format) => format.source === 'file').filter((one) => one.matches(file));
    let tests: TestCase[] | undefined;
    for (const format of formats) tests ??= (await format.read(file, roots))?.map((test) => tidied(test, roots));
    if (!tests)
      return {
        problem: `${relative(dir, file)} is cut short or is not ${formats.map(({ name }) => name).join(' or ')}`,
      };
    lists.push(await fromTop(tests, dir, relative(dir, dirname(file))));
  }
  return { tests: lists.flat() };
}

/**
 * Makes the files in a package's report relative to the project, because another package may have files of the same
 * names.
 */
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

/** Reads the tests from the output of the test command, which is in `file`. Undefined when it names none. */
export async function readPrintedReport(file: string, dir: string): Promise<Report | undefined> {
  const tests: TestCase[] = [];
  const readers = REPORT_FORMATS.flatMap((format) => (format.source === 'output' ? format.lineReader(tests) : []));
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    if (isGap(line)) return { problem: 'printed more than is kept, so its tests cannot all be listed' };
    for (const read of readers) read(printable(line));
  }
  return tests.length > 0 ? { tests: tests.map((test) => tidied(test, [dir])) } : undefined;
}

/** Takes `roots` off absolute paths, so that two clones give the same names, and makes the text safe to print. */
function tidied({ name, group, file, message, ...rest }: TestCase, roots: string[]): TestCase {
  const tidy = (text: string): string => roots.reduce((rest, root) => rest.replaceAll(`${root}/`, ''), printable(text));
  return {
    name: tidy(name),
    group: tidy(group),
    ...(file && { file: tidy(file) }),
    ...rest,
    ...(message && { message: oneLine(tidy(message), MESSAGE_LENGTH) }),
  };
}
