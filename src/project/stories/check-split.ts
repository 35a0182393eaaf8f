// The rules that hold between the stories of a draft: who has which criterion, and what is built on what.
import { listPaths, oneLine } from '../../platform/text.js';
import { quoted, suggest, type Path } from '../../platform/yaml/problem.js';
import type { Story } from './schema.js';

export type Fault = [Path, string];

/** A story as the planner wrote it, with its place in the file. `story.id` is only a name within that file. */
export interface Drafted {
  at: Path;
  story: { id?: string; title: string };
  acceptance_criteria?: string[];
  request_criteria?: string[];
  depends_on?: Story['depends_on'];
}

/** Two criteria are the same if they differ only in wrapping, letter case or a final full stop. */
const keyOf = (criterion: string): string => criterion.trim().replace(/\s+/g, ' ').replace(/\.$/, '').toLowerCase();

/** Reads entries such as `3` and `5-9`. Undefined if one is anything else, or lies outside 1 to `last`. */
function numbersIn(entries: string[], last: number): number[] | undefined {
  const numbers: number[] = [];
  for (const entry of entries.flatMap((text) => text.split(','))) {
    const [, from, to = from] = /^\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?$/.exec(entry) ?? [];
    if (!(1 <= Number(from) && Number(from) <= Number(to) && Number(to) <= last)) return undefined;
    for (let number = Number(from); number <= Number(to); number++) numbers.push(number);
  }
  return numbers;
}

/** `[1, 2, 3, 7]` gives `1-3, 7`. */
function asRanges(numbers: number[]): string {
  const has = new Set(numbers);
  const ends = numbers.filter((number) => !has.has(number + 1));
  const starts = numbers.filter((number) => !has.has(number - 1));
  return starts.map((start, at) => (start === ends[at] ? `${start}` : `${start}-${ends[at]}`)).join(', ');
}

/**
 * Gives each story its criteria: those of the request first, in the request's words and order, and then the planner's
 * own. One that the planner copied out counts as if it had given the number.
 */
export function shareCriteria(drafts: Drafted[], given: string[]): { criteria: string[][]; faults: Fault[] } {
  const faults: Fault[] = [];
  const givenKeys = given.map(keyOf);
  // A criterion of the request goes by its number, since a spec may have the same words in two places.
  const holders = new Map<number | string, Drafted>();
  function hold(key: number | string, draft: Drafted, path: Path): void {
    const holder = holders.get(key);
    if (!holder) return void holders.set(key, draft);
    const which = typeof key === 'number' ? `criterion ${key} of the request` : 'this criterion';
    const where = holder === draft ? 'this story' : quoted(holder.story.title);
    faults.push([[...draft.at, ...path], `${which} is already in ${where}. Each must be in exactly one story, once.`]);
  }

  for (const draft of drafts) {
    const numbers = numbersIn(draft.request_criteria ?? [], given.length);
    for (const number of numbers ?? []) hold(number, draft, ['request_criteria']);
    if (numbers) continue;
    const fix =
      given.length > 0
        ? `expected numbers from 1 to ${given.length}, or ranges of them, as in [1, 3-5].`
        : 'the request has no numbered criteria. Remove this, and write acceptance_criteria.';
    faults.push([[...draft.at, 'request_criteria'], fix]);
  }
  const own = drafts.map((draft) =>
    (draft.acceptance_criteria ?? []).filter((criterion, at) => {
      const same = givenKeys.flatMap((key, index) => (key === keyOf(criterion) ? index + 1 : []));
      const key = same.find((number) => !holders.has(number)) ?? same[0] ?? keyOf(criterion);
      hold(key, draft, ['acceptance_criteria', at]);
      return same.length === 0;
    }),
  );

  const missing = given.flatMap((_, at) => (holders.has(at + 1) ? [] : at + 1));
  if (missing[0] !== undefined) {
    const first = `Number ${missing[0]} is "${oneLine(given[missing[0] - 1] ?? '', 100)}".`;
    const fix = `Put each number in the request_criteria of one story. ${first}`;
    faults.push([[], `these criteria of the request are in no story: ${asRanges(missing)}. ${fix}`]);
  }
  const criteria = drafts.map((draft, index) => [
    ...given.filter((_, at) => holders.get(at + 1) === draft),
    ...(own[index] ?? []),
  ]);
  return { criteria, faults };
}

/**
 * Each story of a split is built on all those before it, so one that depends on itself or on a later one makes a
 * cycle. `known` are the ids of the project's other stories.
 */
export function dependencyFaults(drafts: Drafted[], known: string[]): Fault[] {
  const names = drafts.map(({ story }) => story.id);
  return drafts.flatMap(({ at, story, depends_on: needs = [] }, index): Fault[] => {
    const later = needs.filter((name) => names.indexOf(name) >= index);
    const unknown = needs.filter((name) => !names.includes(name) && !known.includes(name));
    const earlier = names.slice(0, index).filter((name) => name !== undefined);
    const faults: Fault[] = [];
    if (story.id !== undefined && earlier.includes(story.id))
      faults.push([[...at, 'story', 'id'], `an earlier story is also named ${quoted(story.id)}.`]);
    if (later.length > 0) {
      const fix = 'Each story is built on those before it: put them in an order in which none needs a later one.';
      faults.push([[...at, 'depends_on'], `depending on ${listPaths(later)} makes a cycle. ${fix}`]);
    }
    for (const name of unknown) {
      const fix = earlier.length > 0 ? suggest(name, earlier) : 'Remove it: the order of the list says enough.';
      faults.push([[...at, 'depends_on'], `there is no story ${quoted(name)}, here or in the project. ${fix}`]);
    }
    return faults;
  });
}
