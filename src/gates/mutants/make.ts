// Finds the mutants of a change, and chooses which to try.
import { oneLine } from '../../platform/text.js';
import { addedLines, hunksOf, type Edit } from '../diff/edits.js';
import { childrenOf, lineOf, readSyntax, type Node } from '../syntax/parse.js';
import { DIALECTS } from './dialects.js';
import { KINDS, emptied, faultsAt, isFunction, type Fault, type Kind, type Place } from './faults.js';
import { isIgnored } from './ignored.js';
import { newCaseFaults } from './new-cases.js';
import { movedLines, newCodeRule } from './new-code.js';

/** A source file with one small fault in it. */
export interface Mutant {
  path: string;
  line: number;
  from: string;
  to: string;
  kind: Kind;
  /** It breaks only what the change added, so a test that catches it is not just a test of old behaviour. */
  isInNewCode: boolean;
  /** The file's text with the fault. */
  text(): string;
  /** The text with a crash in place of the fault. A mutant that has one counts only if the tests notice the crash. */
  probe?(): string;
}

const SHOWN_LENGTH = 100;
/** Each costs a parse of the whole file. */
const MAX_NEW_CASES = 10;
const GENERATED = /^(\/\/|#|\/\*| \*).*(@generated\b|\bDO NOT EDIT\b)/m;

const withFault = (text: string, { start, end, text: other }: Pick<Fault, 'start' | 'end' | 'text'>): string =>
  text.slice(0, start) + other + text.slice(end);

/** Every node that a test could notice a fault in. `enters` says whether to look inside one. */
function placesIn(start: Place, enters = (_node: Node): boolean => true): Place[] {
  const places: Place[] = [];
  const waiting = [start];
  for (let place = waiting.pop(); place; place = waiting.pop()) {
    if (isIgnored(place.node)) continue;
    places.push(place);
    const ancestors = [place.node, ...place.ancestors];
    if (enters(place.node))
      for (const node of childrenOf(place.node).reverse()) waiting.push({ ...start, node, ancestors });
  }
  return places;
}

type Source = Pick<Edit, 'path' | 'before' | 'after'>;

const changedLinesOf = (source: Source): number[] => addedLines(source).map(({ line }) => line);
const spans = (node: Node, lines: number[]): boolean =>
  lines.some((line) => lineOf(node) <= line && line <= node.endPosition.row + 1);

/** Every mutant of the lines that a change adds to a file. `moved` are the lines that it takes out of any file. */
export async function mutantsIn(source: Source, moved = movedLines([source])): Promise<Mutant[]> {
  const { path, after: text } = source;
  const hunks = hunksOf(source);
  const changed = hunks.flatMap(({ line, added }) => added.map((_, at) => line + at));
  if (changed.length === 0 || /\.(d\.[cm]?ts|min\.js)$/.test(path) || GENERATED.test(text.slice(0, 2000))) return [];
  const isChanged = new Set(changed);
  const inNewCode = newCodeRule(source.before, hunks, moved);
  const holdsChange = (node: Node): boolean => spans(node, changed);
  // The syntax tree is freed after it is read, so a mutant keeps no node of it.
  const mutantOf = ({ kind, subject, to, probe, ...edit }: Fault, isInNewCode = false): Mutant => ({
    path,
    kind,
    isInNewCode,
    line: lineOf(subject),
    from: oneLine(subject.text, SHOWN_LENGTH),
    to: oneLine(to, SHOWN_LENGTH),
    text: () => withFault(text, edit),
    ...(probe && { probe: () => withFault(text, { ...edit, text: probe }) }),
  });
  const found = await readSyntax(path, text, (root, grammar) => {
    const dialect = DIALECTS[grammar];
    const places = dialect ? placesIn({ node: root, ancestors: [], dialect }, holdsChange) : [];
    const plain = places.flatMap((place) =>
      faultsAt(place)
        // A function is emptied if any line of it has changed.
        .filter((fault) => (fault.kind === 'body' ? holdsChange(place.node) : isChanged.has(lineOf(fault.subject))))
        .map((fault) => mutantOf(fault, inNewCode(place, fault))),
    );
    return [
      ...newCaseFaults(text, hunks, places, placesIn)
        .slice(0, MAX_NEW_CASES)
        .map((fault) => mutantOf(fault)),
      ...plain,
    ];
  });
  // Old text in a new line may not be code at all, and a syntax error would count as caught.
  const usable: Mutant[] = [];
  for (const mutant of found ?? [])
    if (!mutant.probe || !(await readSyntax(path, mutant.text(), (root) => root.hasError))) usable.push(mutant);
  return usable;
}

/** At most `most`, spread over the files, the lines and the kinds of fault. The same change gives the same choice. */
export function chooseMutants(all: Mutant[], most: number): Mutant[] {
  const chosen: Mutant[] = [];
  const left = new Set(all);
  const uses = new Map<string, number>();
  const keysOf = ({ path, line, kind }: Mutant): string[] => [`${path}:${line}`, path, kind];
  const cost = (mutant: Mutant): number => {
    const [line = 0, file = 0, kind = 0] = keysOf(mutant).map((key) => uses.get(key) ?? 0);
    return line * 16 + file * 20 + kind * 4 + KINDS.indexOf(mutant.kind) * 4;
  };
  while (chosen.length < most && left.size > 0) {
    const next = [...left].reduce((best, other) => (cost(other) < cost(best) ? other : best));
    for (const key of keysOf(next)) uses.set(key, (uses.get(key) ?? 0) + 1);
    left.delete(next);
    chosen.push(next);
  }
  return chosen;
}

/**
 * The file with all its names and none of the change's behaviour: each changed function leaves at once, and each
 * changed constant has another value. A test that passes on that checks nothing. Undefined where the language does not allow it.
 */
export async function hollowedOut(source: Source, result: 'empty' | 'junk'): Promise<string | undefined> {
  const [text, changed] = [source.after, changedLinesOf(source)];
  return readSyntax(source.path, text, (root, grammar) => {
    const dialect = DIALECTS[grammar];
    // A typed language allows no junk, and a test that passes on empty results alone may be sound.
    if (!dialect?.leaveWithJunk) return undefined;
    const faults = placesIn({ node: root, ancestors: [], dialect }, (node) => !isFunction(node)).flatMap((place) => {
      if (!spans(place.node, changed)) return [];
      if (!isFunction(place.node))
        return faultsAt(place)
          .filter(({ kind }) => kind === 'constant' || kind === 'pattern')
          .slice(0, 1);
      return emptied(place.node, (result === 'junk' && dialect.leaveWithJunk) || dialect.leave(place.node)) ?? [];
    });
    return faults.length > 0 ? faults.sort((a, b) => b.start - a.start).reduce(withFault, text) : undefined;
  });
}
