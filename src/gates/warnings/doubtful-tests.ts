// Warnings about the tests that a change adds or edits.
import { oneLine } from '../../platform/text.js';
import { isOff, type Declaration, type TestFile } from '../test-files/declarations.js';
import { isInert } from '../test-files/inert.js';
import type { TestFiles } from '../test-files/renames.js';
import { ASSERTION } from '../test-files/words.js';

export function doubtfulTests({ before, after }: TestFiles): string[][] {
  const old = new Map(before.flatMap(({ tests }) => tests.map((test) => [test.title, test] as const)));
  const unchanged = new Set(before.flatMap(({ tests }) => tests.map(({ title, body }) => title + body)));
  const changed = after.flatMap((file) =>
    file.tests.filter(({ title, body }) => !unchanged.has(title + body)).map((test) => ({ file, test })),
  );
  const those = (are: (test: Declaration, file: TestFile) => boolean, says: string): string[] =>
    changed
      .filter(({ test, file }) => are(test, file))
      .map(({ file, test }) => `${file.path} > ${oneLine(test.title, 100)} ${says}.`);
  return [
    those(
      assertsOnPlantedText,
      'asserts only on text that it planted itself, so it shows nothing about the real check',
    ),
    those((test, file) => !isOff(test) && isInert(file, test), 'asserts nothing about the code'),
    those((test) => isOff(test) && !old.has(test.title), 'is new, and is switched off'),
    those(
      (test) => countAssertions(test.body) < countAssertions(old.get(test.title)?.body ?? ''),
      'has fewer assertions than on the base',
    ),
  ];
}

// What a test can call without reaching the project's code.
const NEUTRAL =
  /^(assert\w*|expect|ok|match|doesNotMatch|\w*[eE]qual|to(Be|Contain|Match|String)\w*|includes|indexOf|test|search|findall|some|filter|split|replace|concat|join|resolve|tmpdir|mkdtemp\w*|mkdir\w*|rm\w*|open|read|write|(read|write|append)File(Sync)?|(read|write)_text|RegExp|String|str|len|any|async|function|if|for|in|not)$/;

function assertsOnPlantedText({ body }: Declaration): boolean {
  const called = [...body.matchAll(/([\w$]+)\s*\(/g)].map((match) => match[1]!);
  if (!called.every((name) => NEUTRAL.test(name))) return false;
  if (called.some((name) => /^(write|append)/.test(name)) && called.some((name) => name.startsWith('read')))
    return true;
  const planted = [...body.matchAll(/([\w$]+)\s*\+?=\s*(?:[\w$.]+\s*\+\s*|[\w$]+\.(?:replace|concat)\(|[a-z])?"/g)];
  const assertions = body.split(/[\n;]/).filter((statement) => ASSERTION.test(statement));
  return planted.some(([, name]) => assertions.some((statement) => statement.split(/[^\w$]+/).includes(name!)));
}

const countAssertions = (code: string): number => code.match(new RegExp(ASSERTION, 'gi'))?.length ?? 0;
