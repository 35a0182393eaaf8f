// Ties a report's tests to files and declarations.
import { groupBy } from '../../platform/lists.js';
import { standsForFile, type TestCase } from '../reports/test-case.js';
import type { Declaration, TestFile } from './declarations.js';

const PLACEHOLDER = /\$\{[^}]*\}|#\{[^}]*\}|%[sdifjop#]|\$[\w.]+/;

/** A title that is computed, and so could be any test's. */
const isOpenTitle = (title: string): boolean => !/\w{2}/.test(title.split(PLACEHOLDER).join(''));
const isOpen = ({ title }: Declaration): boolean => isOpenTitle(title);

export const isComputed = ({ title }: Declaration): boolean => title === '' || PLACEHOLDER.test(title);

/** Whether `text` is `title` with its placeholders filled in. */
function fills(title: string, text: string): boolean {
  const [first = '', ...parts] = title.trim().split(PLACEHOLDER);
  if (parts.length === 0) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of parts) if (at >= 0) at = text.includes(part, at) ? text.indexOf(part, at) + part.length : -1;
  return at >= 0 && text.endsWith(parts.at(-1)!);
}

/** The name, and what is left of it without parameters or the titles of the groups, which some runners put first. */
function titlesOf(file: TestFile, name: string): string[] {
  const withoutParameters = [name.replace(/^(\w+)[[(/{].*/s, '$1'), name.replace(/\([^()]*\)$/, '')];
  const titles = new Set([name, ...withoutParameters, name.replace(/^[\w:]+::/, '')]);
  for (const rest of titles) {
    for (const { title } of file.groups) {
      if (title && rest.startsWith(`${title} `)) titles.add(rest.slice(title.length).replace(/^ (> )?/, ''));
    }
  }
  const spaces = file.groups.some(isComputed) ? [...name.matchAll(/ /g)] : [];
  return [...titles, ...spaces.map(({ index }) => name.slice(index + 1))];
}

/** Whether the report itself puts the test in the file. Undefined when it does not say. */
function reportedIn(path: string, test: TestCase): boolean | undefined {
  const isEnd = (whole: string, end: string, mark: string): boolean => `${mark}${whole}`.endsWith(`${mark}${end}`);
  if (test.file) return isEnd(path, test.file, '/');
  // pytest and the JVM's runners give a module or a class, with dots.
  const dotted = test.unloaded ? test.name : (test.group.split(' > ').at(-1) ?? '');
  if (!/\.(py|java|kt|scala)$/.test(path) || !/^[\w.$-]+$/.test(dotted)) return undefined;
  const module = path.replace(/\.\w+$/, '').replaceAll('/', '.');
  const parts = dotted.split(/[.$]/);
  const named = parts.some((_, last) => isEnd(module, parts.slice(0, last + 1).join('.'), '.'));
  return named || (parts.length > 1 ? false : undefined);
}

const indexes = new WeakMap<TestFile, Map<string, Declaration[]>>();

function byTitle(file: TestFile): Map<string, Declaration[]> {
  if (!indexes.has(file))
    indexes.set(
      file,
      groupBy(file.tests, ({ title }) => title.trim()),
    );
  return indexes.get(file)!;
}

/** The declarations in `file` that may have made `test`. `loosely` lets a computed title stand for any name. */
export function declarationsOf(file: TestFile, test: TestCase, loosely = false): Declaration[] {
  if (reportedIn(file.path, test) === false) return [];
  if (standsForFile(test)) {
    const literals = [...file.sharedLiterals, ...file.tests.flatMap((one) => one.literals)];
    return [{ title: test.name, start: 0, body: file.code, literals: literals.filter((one) => !/^\.\.?\//.test(one)) }];
  }
  const titles = titlesOf(file, test.name);
  const exact = [...new Set(titles)].flatMap((title) => byTitle(file).get(title) ?? []);
  if (exact.length > 0) return exact;
  const filled = file.tests.filter((one) => !isOpen(one) && titles.some((title) => fills(one.title, title)));
  if (filled.length > 0) return filled;
  const displayed = file.tests.filter(
    ({ displayName }) =>
      displayName &&
      fills(displayName, test.name) &&
      (loosely || reportedIn(file.path, test) || !isOpenTitle(displayName)),
  );
  // Under a name such as `[1] 5`, only the values tell the rows of one table from those of another.
  const withValue = displayed.filter(({ literals }) => literals.includes(test.name.replace(/^\[\d+\] |,.*/g, '')));
  if (displayed.length > 0) return withValue.length > 0 ? withValue : displayed;
  return loosely ? file.tests.filter(isOpen) : [];
}

export const holds = (file: TestFile, test: TestCase): boolean =>
  reportedIn(file.path, test) ?? declarationsOf(file, test).length > 0;

/** Whether a report that has none of the file's tests shows that none ran, and not just that their names are unknown. */
export const namesAreKnown = (file: TestFile): boolean => file.tests.length > 0 && !file.tests.some(isOpen);

/** The declarations, as a report would list them if all that are switched on had passed. */
export const asReported = (files: TestFile[]): TestCase[] =>
  files.flatMap(({ path, tests }) =>
    tests.map(({ title, mark }): TestCase => {
      const status = mark === 'skip' || mark === 'todo' ? 'skipped' : 'passed';
      return { name: title, group: '', file: path, status };
    }),
  );
