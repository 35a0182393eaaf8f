import type { Finding, Fix, Inspection } from '../../agents/outputs/findings.js';
import type { Verdict } from '../../agents/outputs/schemas.js';
import { repeatsAmong, tidyPaths } from './identity.js';

// The functions here change the copy of the ledger that `next` has made.

export type Ground =
  'surroundings' | 'passes-used-up' | 'closed-path' | 'rejected-choice' | 'pass-undone' | 'ignored' | 'recurring';

export type End =
  | { kind: 'repaired'; note: string }
  | { kind: 'filed'; ground: Ground; note?: string }
  | { kind: 'dropped'; ground: 'verifier' | 'overruled' | 'refused'; note: string }
  /** `filed`: it is about code that exists without this run. */
  | { kind: 'abandoned'; filed: boolean };

export interface Entry {
  id: string;
  finding: Finding;
  by: string;
  attempt: number;
  /** The tree in which it was last seen. */
  seenIn: string | null;
  /** The code that it is about is there whether or not this run delivers. */
  exists: boolean;
  /** What later checks called it. Kept, in case one was a different defect after all. */
  wordings: { title: string; body: string }[];
  /** `tried`: a stage has been asked for it. `hasPrecedent`: its choice cites one that exists. */
  fix?: Fix & { tried: boolean; hasPrecedent: boolean };
  confirmed?: { tree: string | null; evidence: string };
  /** Why it will be filed, unless it is mended after all. */
  unmended?: { ground: Ground; note?: string };
  /** Set once. Only an abandoned finding is opened again, when its run goes on after all. */
  end: End | null;
  /** The key of its brief, once that is in the outbox. */
  brief?: string;
}

/** One reading of one tree. */
export interface Check {
  stage: string;
  attempt: number;
  tree: string | null;
  /** The paths that no delivered code has as they are in that tree. */
  touched: string[];
  /** The precedents that were cited and exist, by `citationOf`. */
  precedents: string[];
}

export const citationOf = ({ path, quote }: { path: string; quote: string }): string => `${path}\n${quote}`;
export const openIn = (ledger: Entry[]): Entry[] => ledger.filter(({ end }) => end === null);

export function endAs(entry: Entry, end: End): void {
  entry.end ??= end;
}

export const unfiledIn = (ledger: Entry[]): Entry[] =>
  ledger.filter(({ end, brief }) => !brief && (end?.kind === 'filed' || (end?.kind === 'abandoned' && end.filed)));

function add(ledger: Entry[], finding: Finding, { stage, attempt, tree, touched }: Check): Entry {
  const isUntouched = finding.paths.length > 0 && !finding.paths.some((path) => touched.includes(path));
  const exists = finding.about === 'surroundings' || isUntouched;
  const entry: Entry = {
    id: `F${ledger.length + 1}`,
    finding,
    by: stage,
    attempt,
    seenIn: tree,
    exists,
    wordings: [],
    end: null,
  };
  ledger.push(entry);
  return entry;
}

function seeAgain(entry: Entry, tree: string | null): void {
  if (entry.confirmed?.tree === tree) return;
  entry.seenIn = tree;
  delete entry.confirmed;
}

/** Gives each finding its entry: a new one, or the one that it repeats. */
export function enter(ledger: Entry[], reported: Finding[], check: Check): Entry[] {
  const findings = reported.map((finding) => ({ ...finding, paths: tidyPaths(finding.paths) }));
  // What was mended or abandoned and is seen again is a new finding. So is a fault of the change beside an old one.
  const standing = ledger.filter(
    ({ end }) => !end || end.kind === 'filed' || (end.kind === 'dropped' && end.ground !== 'refused'),
  );
  const repeats = new Map(
    (['change', 'surroundings'] as const).flatMap((about) => {
      const own = findings.filter((finding) => finding.about === about);
      const named = new Set(own.map(({ same_as }) => same_as));
      const known = standing.filter(({ id, finding }) => finding.about === about || named.has(id));
      const ids = repeatsAmong(
        own,
        known.map((entry) => ({ ...entry.finding, id: entry.id })),
      );
      return own.map((finding, at) => [finding, ids[at]] as const);
    }),
  );
  return findings.map((finding) => {
    const entry = ledger.find(({ id }) => id === repeats.get(finding)) ?? add(ledger, finding, check);
    const { title, body } = finding;
    const isNewWording = [entry.finding, ...entry.wordings].every((old) => old.title !== title || old.body !== body);
    if (isNewWording) entry.wordings.push({ title, body });
    if (!entry.end) seeAgain(entry, check.tree);
    if (entry.finding.about === 'surroundings') endAs(entry, { kind: 'filed', ground: 'surroundings' });
    return entry;
  });
}

/** Nothing is mended in the very tree where it was seen. */
function confirm(entry: Entry | undefined, evidence: string, { tree }: Check): void {
  if (entry && entry.seenIn !== tree) entry.confirmed = { tree, evidence };
}

const openEntry = (ledger: Entry[], wanted: string): Entry | undefined =>
  openIn(ledger).find(({ id }) => id === wanted);

export function takeInspection(ledger: Entry[], { findings, repaired = [] }: Inspection, check: Check): void {
  for (const { id, evidence } of repaired) confirm(openEntry(ledger, id), evidence, check);
  enter(ledger, findings, check);
}

export function takeVerdict(ledger: Entry[], { findings = [], weighed = [] }: Verdict, check: Check): void {
  for (const { id, repaired } of weighed) if (repaired) confirm(openEntry(ledger, id), repaired, check);
  const entries = enter(
    ledger,
    findings.map(({ fix, drop, ...finding }) => finding),
    check,
  );
  const handled = [...weighed, ...findings.map(({ fix, drop }, at) => ({ id: entries[at]?.id ?? '', fix, drop }))];
  for (const { id, fix, drop } of handled) {
    const entry = openEntry(ledger, id);
    if (!entry || entry.confirmed?.tree === check.tree) continue;
    if (fix) {
      const precedent = fix.choice?.precedent;
      const hasPrecedent = precedent !== undefined && check.precedents.includes(citationOf(precedent));
      entry.fix = { ...fix, paths: tidyPaths(fix.paths), tried: false, hasPrecedent };
      seeAgain(entry, check.tree);
    } else if (drop) endAs(entry, { kind: 'dropped', ground: 'verifier', note: drop });
  }
}

/** Names something that cannot be a finding as it stands, or a demand that was set aside. */
export function enterDropped(ledger: Entry[], what: { title: string; body: string }, end: End, check: Check): void {
  const finding: Finding = {
    ...what,
    about: 'change',
    category: 'correctness',
    severity: 1,
    confidence: 'low',
    paths: [],
  };
  endAs(add(ledger, finding, check), end);
}

export function closeForDelivery(ledger: Entry[]): void {
  for (const entry of openIn(ledger)) {
    if (entry.confirmed) endAs(entry, { kind: 'repaired', note: entry.confirmed.evidence });
    else endAs(entry, { kind: 'filed', ...(entry.unmended ?? { ground: 'ignored' }) });
  }
}

export function abandon(ledger: Entry[]): void {
  for (const entry of openIn(ledger)) endAs(entry, { kind: 'abandoned', filed: entry.exists });
}

/** A cancelled run goes on after all. What was abandoned with no brief would otherwise be delivered unweighed. */
export function reclaim(ledger: Entry[]): void {
  for (const entry of ledger) if (entry.end?.kind === 'abandoned' && !entry.end.filed) entry.end = null;
}
