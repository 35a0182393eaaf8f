import { structuredPatch } from 'diff';
import { pathMatcher } from '../../platform/files/patterns.js';
import type { Change } from '../../platform/git/change.js';
import { parseJson } from '../../platform/json.js';
import type { Config } from '../../project/config/schema.js';
import { isManifest } from '../../project/manifests.js';
import { isCode } from '../syntax/languages.js';
import type { TestFile } from '../test-files/declarations.js';

/** What a file is for. An `inline` file is source that also holds tests. */
export type Role = 'tests' | 'inline' | 'manifest' | 'document' | 'source';

/** A changed file with its text. The text is empty where the file is absent, binary, huge or of no use to a rule. */
export interface Edit extends Change {
  role: Role;
  before: string;
  after: string;
  /** The new text is binary or huge. */
  isUnread?: boolean;
}

const DOCUMENT =
  /\.(md|mdx|markdown|rst|adoc)$|(^|\/)(README|LICEN[CS]E|CHANGELOG|CHANGES|NOTICE|AUTHORS|CONTRIBUTING)(\.txt)?$|(^|\/)\.(gitignore|editorconfig)$/;

export function rolesOf(config: Config): (path: string) => Role {
  const isDocument = pathMatcher([...config.architecture_docs, '.harness']);
  const [isInline, isTest] = [pathMatcher(config.inline_tests), pathMatcher(config.tests_dir)];
  return (path) => {
    if (isInline(path)) return 'inline';
    if (isTest(path)) return 'tests';
    if (isManifest(path)) return 'manifest';
    const inDocs = /^docs?\//.test(path) || isDocument(path);
    return DOCUMENT.test(path) || (inDocs && !isCode(path)) ? 'document' : 'source';
  };
}

const TEST_NAME = /(\.(test|spec)\.\w+|_(test|spec)\.\w+|(^|\/)test[_-][^/]*|Tests?\.\w+|\.(bats|t))$/;
const DATA_FOLDER = /(^|\/)(_*fixtures?_*|testdata|_*snapshots_*|__mocks__|golden)\//;
const HELPER =
  /(^|[/_.-])(helpers?|support|utils?|setup|conftest|common|shared|mocks?|factories|__init__|\.d)([/_.-]|$)/;

/** Whether a file among the tests can be run as one, unlike a helper, a fixture or a snapshot. */
export function isRunnable({ path, tests }: Pick<TestFile, 'path' | 'tests'>): boolean {
  if (!isCode(path) || DATA_FOLDER.test(path)) return false;
  if (HELPER.test(path)) return /\.(test|spec)\.\w+$/.test(path) || (TEST_NAME.test(path) && tests.length > 0);
  return TEST_NAME.test(path) || tests.length > 0;
}

const RECORDED =
  /(^|\/)(_*(fixtures?|snapshots?)_*|testdata|goldens?|expected)\/|\.(snap|ambr|golden|expected|approved)(\.\w+)?$/;

/** A snapshot or golden file holds expectations, even where `tests_dir` does not reach. */
export const isRecordedResult = ({ path, kind }: Change): boolean =>
  kind === 'modified' && RECORDED.test(path) && !isCode(path) && !isManifest(path);

/** Whether the product may behave differently. A manifest that changes along with tests may just add a test tool. */
export function changesSource(edits: Edit[]): boolean {
  const withTests = edits.some(({ role }) => role === 'tests');
  return edits.some(
    (edit) =>
      ['source', 'inline'].includes(edit.role) ||
      (edit.role === 'manifest' && (!withTests || changesShippedPackage(edit))),
  );
}

function changesShippedPackage({ path, before, after }: Edit): boolean {
  if (!/(^|\/)package\.json$/.test(path)) return false;
  const shipped = (text: string): string => {
    const { devDependencies, scripts, jest, mocha, ava, ...rest } = parseObject(text);
    return JSON.stringify(rest);
  };
  return shipped(before) !== shipped(after);
}

export const parseObject = (text: string): Record<string, unknown> => ({ ...(parseJson(text) as object) });

export interface Hunk {
  /** Where the added lines start in the new text, from 1. */
  line: number;
  added: string[];
  removed: string[];
}

const MAX_EDIT_LENGTH = 3000;

export function hunksOf({ before, after }: Pick<Edit, 'before' | 'after'>): Hunk[] {
  const options = { context: 0, maxEditLength: MAX_EDIT_LENGTH };
  const patch = structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', options);
  if (!patch) return [{ line: 1, added: after.split('\n'), removed: before.split('\n') }];
  const marked = (lines: string[], mark: string): string[] =>
    lines.filter((line) => line.startsWith(mark)).map((line) => line.slice(1));
  return patch.hunks.map(({ newStart, lines }) => ({
    line: newStart,
    added: marked(lines, '+'),
    removed: marked(lines, '-'),
  }));
}

export const addedLines = (edit: Pick<Edit, 'before' | 'after'>): { line: number; text: string }[] =>
  hunksOf(edit).flatMap(({ line, added }) => added.map((text, index) => ({ line: line + index, text })));
