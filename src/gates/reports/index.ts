// Reports that are not JUnit XML, from runners that cannot write it without a plug-in.
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { isGap } from '../../platform/jobs/capped-file.js';
import { oneLine, printable } from '../../platform/text.js';
import type { TestCase } from '../rules/tests.js';
import { cargoReader } from './cargo.js';
import { goReader } from './go.js';
import { jestTests } from './jest.js';

export type Report = { tests: TestCase[] } | { problem: string };

const MESSAGE_LENGTH = 240;

/** `roots` are taken off absolute paths, so that two clones give the same names. */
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

export async function readJestReport(file: string, roots: string[]): Promise<TestCase[] | undefined> {
  return jestTests(await readFile(file, 'utf8'))?.map((test) => tidied(test, roots));
}

/** The tests in the output of `go test -json` or `cargo test`. Undefined when it names none. */
export async function readPrintedReport(file: string, dir: string): Promise<Report | undefined> {
  const tests: TestCase[] = [];
  const readers = [goReader(tests), cargoReader(tests)];
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    if (isGap(line)) return { problem: 'printed more than is kept, so its tests cannot all be listed' };
    for (const read of readers) read(printable(line));
  }
  return tests.length > 0 ? { tests: tests.map((test) => tidied(test, [dir])) } : undefined;
}
