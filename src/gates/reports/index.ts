// Reports that are not JUnit XML, from runners that cannot write it without a plug-in.
import { readFile } from 'node:fs/promises';
import { oneLine, printable } from '../../platform/text.js';
import type { TestCase } from './test-case.js';
import { jestTests } from './jest.js';

export type Report = { tests: TestCase[] } | { problem: string };

const MESSAGE_LENGTH = 240;

/** `roots` are taken off absolute paths, so that two clones give the same names. */
export function tidied({ name, group, file, message, ...rest }: TestCase, roots: string[]): TestCase {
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
