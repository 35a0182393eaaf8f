import type { Finding, Fix, Inspection } from '../../agents/outputs/findings.js';
import type { Verdict } from '../../agents/outputs/schemas.js';
import { repeatsAmong, tidyPaths } from './identity.js';

// The ledger lists a run's findings and what became of each. The functions here change the copy that `next` has made.

export type Ground =
  'surroundings' | 'passes-used-up' | 'closed-path' | 'rejected-choice' | 'pass-undone' | 'ignored' | 'recurring';

export type End =
  | { kind: 'repaired'; note: string }
  | { kind: 'filed'; ground: Ground; note?: string }
  | { kind: 'dropped'; ground: 'verifier' | 'overruled' | 'refused'; note: string }
  /** `filed` is true for a finding about code that exists without this run. */
  | { kind: 'abandoned'; filed: boolean };

export interface LedgerEntry {
  id: string;
  finding: Finding;
  by: string;
  attempt: number;
  /** The tree in which the finding was last seen. */
  seenIn: string | null;
  /** The code that it is about is there whether or not this run delivers. */
  exists: boolean;
  /** How later readers worded it. These are kept in case one was a different defect after all. */
  wordings: { title: string; body: string }[];
  /**
   * `tried` says that a stage was asked for the fix, and `hasPrecedent` that the precedent for its design choice
   * exists.
   */
  fix?: Fix & { tried: boolean; hasPrecedent: boolean };
  confirmed?: { tree: string | null; evidence: string };
  /** Why it will go to the backlog, unless it is fixed after all. The key is stored under this name. */
  unmended?: { ground: Ground; note?: string };
  /** Set once. Only an abandoned finding is opened again, when its run goes on after all. */
  end: End | null;
  /** The key of its brief, once that is in the outbox. */
  brief?: string;
}

/** The stage that read the code, and which version it read. */
export interface Reading {
  stage: string;
  attempt: number;
  tree: string | null;
  /** The paths that the undelivered work changes in that tree. */
  touched: string[];
  /** The precedents that were cited and exist, by `citationOf`. */
  precedents: string[];
}

export const citationOf = ({ path, quote }: { path: string; quote: string }): string => `${path}\n${quote}`;
export const openIn = (ledger: LedgerEntry[]): LedgerEntry[] => ledger.filter(({ end }) => end === null);

export function endAs(entry: LedgerEntry, end: End): void {
  entry.end ??= end;
}

export const unfiledIn = (ledger: LedgerEntry[]): LedgerEntry[] =>
  ledger.filter(({ end, brief }) => !brief && (end?.kind === 'filed' || (end?.kind === 'abandoned' && end.filed)));

function add(ledger: LedgerEntry[], finding: Finding, { stage, attempt, tree, touched }: Reading): LedgerEntry {
  const isUntouched = finding.paths.length > 0 && !finding.paths.some((path) => touched.includes(path));
  const exists = finding.about === 'surroundings' || isUntouched;
  const entry: LedgerEntry = {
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

function seeAgain(entry: LedgerEntry, tree: string | null): void {
  if (entry.confirmed?.tree === tree) return;
  entry.seenIn = tree;
  delete entry.confirmed;
}

/** Gives each finding its entry: a new one, or the one that it repeats. */
export function enter(ledger: LedgerEntry[], reported: Finding[], check: Reading): LedgerEntry[] {
  const findings = reported.map((finding) => ({ ...finding, paths: tidyPaths(finding.paths) }));
  // A finding that was fixed or abandoned and is seen again is a new one. So is a fault of the change beside an old
  // fault.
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

/** A finding cannot have been fixed in the very tree in which it was seen. */
function confirm(entry: LedgerEntry | undefined, evidence: string, { tree }: Reading): void {
  if (entry && entry.seenIn !== tree) entry.confirmed = { tree, evidence };
}

const openEntry = (ledger: LedgerEntry[], wanted: string): LedgerEntry | undefined =>
  openIn(ledger).find(({ id }) => id === wanted);

export function takeInspection(ledger: LedgerEntry[], { findings, repaired = [] }: Inspection, check: Reading): void {
  for (const { id, evidence } of repaired) confirm(openEntry(ledger, id), evidence, check);
  enter(ledger, findings, check);
}

export function takeVerdict(ledger: LedgerEntry[], { findings = [], weighed = [] }: Verdict, check: Reading): void {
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

/** Records a finding that was not valid, or a demand that was overruled, so that the report still names it. */
export function enterDropped(
  ledger: LedgerEntry[],
  what: { title: string; body: string },
  end: End,
  check: Reading,
): void {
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

export function closeForDelivery(ledger: LedgerEntry[]): void {
  for (const entry of openIn(ledger)) {
    if (entry.confirmed) endAs(entry, { kind: 'repaired', note: entry.confirmed.evidence });
    else endAs(entry, { kind: 'filed', ...(entry.unmended ?? { ground: 'ignored' }) });
  }
}

export function abandon(ledger: LedgerEntry[]): void {
  for (const entry of openIn(ledger)) endAs(entry, { kind: 'abandoned', filed: entry.exists });
}

/**
 * When a cancelled run goes on after all, its abandoned findings are opened again, or they would be delivered unjudged.
 */
export function reclaim(ledger: LedgerEntry[]): void {
  for (const entry of ledger) if (entry.end?.kind === 'abandoned' && !entry.end.filed) entry.end = null;
}
