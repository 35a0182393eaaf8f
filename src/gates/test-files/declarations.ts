// Reads the tests that a file declares. Reports often name no file and never hold a test's body, so this fills the gap.
import { importsIn } from '../syntax/imports.js';
import { readLiterals, type Literal } from '../syntax/literals.js';
import { readSyntax } from '../syntax/parse.js';
import type { FoundTest, Mark } from '../syntax/tests/found.js';
import { TEST_READERS } from '../syntax/tests/index.js';

export interface Declaration {
  /** Empty when the title is not written out. */
  title: string;
  /** Another name under which a report may list it. */
  displayName?: string;
  /** Where the body starts in the file. */
  start: number;
  /** Its part of the file's `code`, without the title. */
  body: string;
  /** The strings and numbers in its body, and in its table if it has one. */
  literals: string[];
  /** It runs once for each row of a table. */
  isTable?: boolean;
  mark?: Mark;
}

export interface TestFile {
  path: string;
  text: string;
  /** False for a language with no grammar. Nothing is then known of the file's tests. */
  isParsed: boolean;
  /** The text with comments blanked and the insides of strings filled with `~`. */
  code: string;
  /** The modules that a JavaScript or Python file imports, as it names them. */
  imports: string[];
  tests: Declaration[];
  /** `describe` blocks and classes. */
  groups: Declaration[];
  /** The strings and numbers that are in no test's body: tables and constants. */
  sharedLiterals: string[];
}

/** How many of the sorted `literals` start before `at`. A generated file may hold tens of thousands. */
function countBefore(literals: Literal[], at: number): number {
  let [low, high] = [0, literals.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (literals[middle]!.start < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

export async function readTestFile(path: string, text: string): Promise<TestFile> {
  const syntax = await readSyntax(path, text, (root, grammar) => ({
    ...readLiterals(root, text),
    found: TEST_READERS[grammar](root, grammar),
    imports: importsIn(root, grammar),
  }));
  const { code = '', literals = [], found = [], imports = [] } = syntax ?? {};
  const between = (start: number, end: number): Literal[] =>
    literals.slice(countBefore(literals, start), countBefore(literals, end));
  const groupsOff = found.filter(({ isGroup, mark }) => isGroup && mark && mark !== 'only');
  const declare = ({ title, displayName, start, end, tableStart, mark }: FoundTest): Declaration => ({
    title,
    displayName,
    start,
    body: code.slice(start, end),
    literals: between(tableStart ?? start, end)
      .filter((literal) => literal.start >= start || literal.value !== title)
      .map(({ value }) => value),
    isTable: tableStart !== undefined,
    mark: mark ?? (groupsOff.some((group) => group.start <= start && start < group.end) ? 'skip' : undefined),
  });
  const tests = found.filter(({ isGroup }) => !isGroup);
  const inTests = new Set(tests.flatMap(({ start, end }) => between(start, end)));
  return {
    path,
    text,
    isParsed: syntax !== undefined,
    code,
    imports,
    tests: tests.map(declare),
    groups: found.filter(({ isGroup }) => isGroup).map(declare),
    sharedLiterals: literals.filter((literal) => !inTests.has(literal)).map(({ value }) => value),
  };
}

export const isOff = ({ mark }: Declaration): boolean => mark === 'skip' || mark === 'todo';
