// The tests that a file's text declares. Reports often name no file and never hold a body, so this fills the gap.
import { endOfBlock, endOfBrackets, languageOf, scan, type Scanned } from './scan.js';

export interface Declaration {
  /** Empty when the title is not written out. */
  title: string;
  /** Where the body starts in the file. */
  start: number;
  /** As `Scanned.code`, without the title. */
  body: string;
  literals: string[];
  mark?: 'skip' | 'todo' | 'only';
}

export interface TestFile {
  path: string;
  text: string;
  tests: Declaration[];
  /** `describe` blocks. */
  groups: Declaration[];
  /** Those in no test: tables and constants. */
  sharedLiterals: string[];
}

interface Span {
  title: string;
  start: number;
  end: number;
  mark?: Declaration['mark'];
  isGroup?: boolean;
}

// The `\b` comes first, or each space of a long blanked comment would look back over all the others.
const CALL =
  /\b(?<![$.])(?<!function\s+)(?:t\.|Deno\.)?([xf]?)(test|it|specify|describe|suite|context)((?:\.\w+)*)\s*(?=[("])/g;
const MODIFIERS = /^(\.(skip|todo|only|each|for|concurrent|sequential|serial|failing|fails|skipIf|runIf|describe))*$/;
const OPTION = /^\s*,\s*\{[^}]*?\b(skip|todo|only)\s*:\s*(?:true|")/;
const SKIPS_ITSELF = /[{:]\s*(?:return\s+)?(?:\w+\.(?:skip|todo|Skip\w*|skipTest|xfail))\(/;

function calls({ code, literals }: Scanned): Span[] {
  const stringAt = new Map(literals.map((literal) => [literal.start, literal]));
  return [...code.matchAll(CALL)].flatMap(({ 0: head, 1: prefix, 2: word, 3: modifiers = '', index }): Span[] => {
    if (!MODIFIERS.test(modifiers)) return [];
    let open = index + head.length;
    // These take a table or a condition first.
    if (/\.(each|for|skipIf|runIf)$/.test(modifiers)) {
      open = code.indexOf('(', stringAt.get(open)?.end ?? endOfBrackets(code, open));
    }
    if (code[open] !== '(') return [];
    const end = endOfBrackets(code, open);
    const title = stringAt.get(open + 1 + code.slice(open + 1, end).search(/\S/));
    const isWhole = title !== undefined && /^\s*[,)]/.test(code.slice(title.end, end));
    const start = isWhole ? title.end : open;
    const body = code.slice(start, end);
    const byPrefix = prefix === 'x' ? 'skip' : prefix === 'f' && title ? 'only' : undefined;
    const stated = /\.(skip|todo|only)\b/.exec(modifiers)?.[1] ?? OPTION.exec(body)?.[1] ?? byPrefix;
    if (!body.includes(',') && !(stated && title)) return [];
    const isGroup = /describe|suite|context/.test(word + modifiers);
    const skipsItself = !isGroup && SKIPS_ITSELF.exec(body)?.index === body.indexOf('{');
    const mark = (stated ?? (skipsItself ? 'skip' : undefined)) as Span['mark'];
    return [{ title: isWhole ? title.value : '', start, end, mark, isGroup }];
  });
}

function pythonFunctions({ code }: Scanned): Span[] {
  const declared = /^((?:[ \t]*@.*\n)*)([ \t]*)(?:async +)?(?:def +(test\w*)|class +(\w+))/gm;
  return [...code.matchAll(declared)].map(
    ({ 0: head, 1: decorators = '', 2: indent = '', 3: test, 4: group, index }) => {
      const start = index + head.length;
      const end = endOfBlock(code, start, indent.length);
      const skipsItself = /^\([^)]*\)[^:]*:\s*\w+\.(skip|xfail|skipTest)\(/.test(code.slice(start, end));
      const skipped = skipsItself || /\b(skip|xfail|expectedFailure)\b|skip[iI]f\(\s*True/.test(decorators);
      return { title: test ?? group ?? '', start, end, mark: skipped ? 'skip' : undefined, isGroup: !test };
    },
  );
}

function blocks({ code, literals }: Scanned): Span[] {
  const declared = /^([ \t]*)(?:(x?)(?:it|test|specify|@test)[ (]+("~*")|def +(test_\w+))/gm;
  return [...code.matchAll(declared)].map(({ 0: head, 1: indent = '', 2: skipped, 4: name, index }) => {
    const start = index + head.length;
    const title = name ?? literals.find(({ end }) => end === start)?.value ?? '';
    return { title, start, end: endOfBlock(code, start, indent.length), mark: skipped ? 'skip' : undefined };
  });
}

function functions({ code }: Scanned): Span[] {
  const declared =
    /\b(?:func|function) +([Tt]est(?!Main\b)\w+)\s*\(|(?:#\[(?:\w+::)?test\]|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\])[^{;]{0,300}?\b(?:fn|void|fun|func|Task) +(\w+)\s*\(/g;
  return [...code.matchAll(declared)].map(({ 0: head, 1: named, 2: marked, index }) => {
    const start = code.indexOf('{', index + head.length);
    const end = endOfBrackets(code, start);
    const lineAbove = code.slice(code.lastIndexOf('\n', code.lastIndexOf('\n', index) - 1) + 1, index);
    const skipped =
      /#\[ignore|@Disabled\b|@Ignore\b/.test(lineAbove + head) ||
      SKIPS_ITSELF.exec(code.slice(start, end))?.index === 0;
    return { title: named ?? marked ?? '', start, end, mark: skipped ? 'skip' : undefined };
  });
}

const READERS = { javascript: calls, python: pythonFunctions, ruby: blocks, shell: blocks, other: functions };

/** How many of the sorted `literals` start before `at`. A generated file may hold tens of thousands. */
function countBefore(literals: Scanned['literals'], at: number): number {
  let [low, high] = [0, literals.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (literals[middle]!.start < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function readTestFile(path: string, text: string): TestFile {
  const language = languageOf(path);
  const scanned = scan(path, language ? text : '');
  const spans = language ? READERS[language](scanned) : [];
  const covers = (span: Span, at: number): boolean => span.start <= at && at < span.end;
  const skippedGroups = spans.filter(({ isGroup, mark }) => isGroup && mark && mark !== 'only');
  const literals = scanned.literals.toSorted((a, b) => a.start - b.start);
  const literalsIn = ({ start, end }: Span): Scanned['literals'] =>
    literals.slice(countBefore(literals, start), countBefore(literals, end));
  const declare = (span: Span): Declaration => ({
    title: span.title,
    start: span.start,
    body: scanned.code.slice(span.start, span.end),
    literals: literalsIn(span).map(({ value }) => value),
    mark: span.mark ?? (skippedGroups.some((group) => covers(group, span.start)) ? 'skip' : undefined),
  });
  const tests = spans.filter(({ isGroup }) => !isGroup);
  const inTests = new Set(tests.flatMap(literalsIn));
  const shared = literals.filter((literal) => !inTests.has(literal));
  return {
    path,
    text,
    tests: tests.map(declare),
    groups: spans.filter(({ isGroup }) => isGroup).map(declare),
    sharedLiterals: shared.map(({ value }) => value),
  };
}

export const isOff = ({ mark }: Declaration): boolean => mark === 'skip' || mark === 'todo';
