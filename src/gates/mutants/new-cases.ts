// Old tests catch most faults in a rewritten line, and so hide a new test that checks little. These faults therefore
// show only in the cases where the line now does something else than before. The old code tells which those are.
import type { Hunk } from '../diff/edits.js';
import { field, type Node } from '../syntax/parse.js';
import { conditionOf, isValue, type Fault, type Place } from './faults.js';

/** The characters from `start` to `end` of the new text stand where `old` stood. */
interface Rewrite {
  start: number;
  end: number;
  old: string;
}

function narrowed(start: number, old: string, now: string): Rewrite {
  const shortest = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === now[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  return { start: start + head, end: start + now.length - tail, old: old.slice(head, old.length - tail) };
}

function rewritesIn(text: string, hunks: Hunk[]): Rewrite[] {
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  return hunks.flatMap(({ line, added, removed }) => {
    if (added.length === 0 || removed.length === 0) return [];
    if (added.length !== removed.length) return narrowed(starts[line - 1] ?? 0, removed.join('\n'), added.join('\n'));
    return added.map((now, at) => narrowed(starts[line - 1 + at] ?? 0, removed[at] ?? '', now));
  });
}

const contains = (node: Node, start: number, end: number): boolean => node.startIndex <= start && end <= node.endIndex;

const oldTextOf = (node: Node, rewrites: Rewrite[]): string =>
  rewrites
    .filter(({ start, end }) => contains(node, start, end))
    .reduceRight(
      (text, { start, end, old }) => text.slice(0, start - node.startIndex) + old + text.slice(end - node.startIndex),
      node.text,
    );

const isCondition = ({ node, ancestors: [parent] }: Place): boolean =>
  parent !== undefined && /^(if_statement|elif_clause)$/.test(parent.type) && conditionOf(parent)?.id === node.id;

/** `places` are those of the changed code, outer ones first. `placesIn` finds those of a branch, changed or not. */
export function newCaseFaults(
  text: string,
  hunks: Hunk[],
  places: Place[],
  placesIn: (start: Place) => Place[],
): Fault[] {
  const rewrites = rewritesIn(text, hunks);
  const candidates = places.filter((place) => isValue(place) || isCondition(place));
  const innermost = rewrites.flatMap(
    ({ start, end }) => candidates.findLast(({ node }) => contains(node, start, end)) ?? [],
  );

  return [...new Set(innermost)].flatMap((place) => {
    const { lost, newCases } = place.dialect;
    if (!lost || !newCases) return [];
    const old = oldTextOf(place.node, rewrites);
    const fault = (subject: Node, make: (wrong: string) => string): Fault => ({
      kind: 'new case',
      start: subject.startIndex,
      end: subject.endIndex,
      text: make(newCases.nothing),
      probe: make(newCases.crash),
      subject,
      to: `${lost.shown}, only where the change makes a difference`,
    });
    if (!isCondition(place)) return fault(place.node, (wrong) => newCases.ifDifferent(old, place.node.text, wrong));

    // A changed condition sends new cases into one of its branches.
    const branches = [field(place.ancestors[0], 'consequence'), field(place.ancestors[0], 'alternative')];
    return branches.flatMap((branch, at) => {
      const value = branch && placesIn({ ...place, node: branch }).find(isValue)?.node;
      const wasElsewhere = at === 0 ? place.dialect.not(old) : old;
      return value ? fault(value, (wrong) => newCases.choose(wasElsewhere, wrong, value.text)) : [];
    });
  });
}
