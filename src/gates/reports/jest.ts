import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { parseJson } from '../../platform/json.js';
import type { FileFormat } from './format.js';
import type { TestCase } from './test-case.js';

export const jestFormat: FileFormat = {
  source: 'file',
  name: "Jest's JSON",
  matches: (path) => path.endsWith('.json'),
  read: async (path) => jestTests(await readFile(path, 'utf8')),
};

const testSchema = z.object({
  title: z.string(),
  ancestorTitles: z.array(z.string()),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
});
const fileSchema = z.object({
  name: z.string(),
  status: z.string(),
  message: z.string().optional(),
  assertionResults: z.array(testSchema),
});
const reportSchema = z.object({ testResults: z.array(fileSchema) });

/** Reads what `jest --json` writes. Returns undefined for anything else. */
function jestTests(text: string): TestCase[] | undefined {
  const report = reportSchema.safeParse(parseJson(text)).data;
  return report?.testResults.flatMap(({ name: file, status, message, assertionResults }) => {
    const tests = assertionResults.map((test): TestCase => ({
      name: test.title,
      group: test.ancestorTitles.join(' > '),
      file,
      status: test.status === 'passed' || test.status === 'failed' ? test.status : 'skipped',
      message: test.failureMessages?.[0],
    }));
    // A file that does not load fails with no failing test.
    const failedByItself = status === 'failed' && !tests.some((test) => test.status === 'failed');
    return failedByItself
      ? [...tests, { name: file, group: '', file, status: 'failed', message, unloaded: true }]
      : tests;
  });
}
