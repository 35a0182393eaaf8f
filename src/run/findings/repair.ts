import { hasOutput, type Stage } from '../../project/pipelines/schema.js';
import { RESTRICTIONS, rulesOf, type Scope } from '../../project/stories/scope.js';
import { openIn, type LedgerEntry } from './ledger.js';

export type PassKind = 'correction' | 'repair';
type Due = LedgerEntry & { fix: NonNullable<LedgerEntry['fix']> };

export interface Pass {
  kind: PassKind;
  entries: Due[];
  /** In the pipeline's order. */
  stages: string[];
}

/** The stages that would make a fix, or why it cannot be made. */
function assign({ fix }: Due, scope: Scope, writers: Stage[]): Stage[] | NonNullable<LedgerEntry['unmended']> {
  if (fix.choice && !fix.hasPrecedent)
    return {
      ground: 'rejected-choice',
      note: 'The fix needs a design choice, and no precedent that exists was cited.',
    };
  const rules = rulesOf(scope);
  const stages: Stage[] = [];
  for (const path of fix.paths) {
    const closure = rules.restrictionOf(path);
    const owner = writers.find((stage) => rules.owns(stage, path));
    if (closure || !owner)
      return { ground: 'closed-path', note: `${path} is ${closure ? RESTRICTIONS[closure] : "no stage's to write"}.` };
    stages.push(owner);
  }
  if (fix.needs !== 'test') return stages;
  const tester =
    writers.find((stage) => hasOutput(stage, 'tests')) ?? writers.find(({ writes }) => writes.includes('tests'));
  return tester
    ? [...stages, tester]
    : { ground: 'closed-path', note: 'The fix needs a test, and no stage may write one.' };
}

/** Returns the fixes that have been asked for and can be made. Each of the others is marked with why it cannot. */
export function dueFixes(ledger: LedgerEntry[], scope: Scope, writers: Stage[]): { entry: Due; stages: Stage[] }[] {
  const asked = openIn(ledger).filter((entry): entry is Due => entry.fix?.tried === false && !entry.confirmed);
  return asked.flatMap((entry) => {
    const stages = assign(entry, scope, writers);
    if (Array.isArray(stages)) return { entry, stages };
    entry.unmended = stages;
    return [];
  });
}

/**
 * Plans the next pass within what is left of each budget. A repair also takes fixes of wording, but not the reverse.
 */
export function nextPass(
  ledger: LedgerEntry[],
  scope: Scope,
  writers: Stage[],
  left: Record<PassKind, number>,
): Pass | undefined {
  const due = dueFixes(ledger, scope, writers);
  const wording = due.filter(({ entry }) => entry.fix.needs === 'wording');
  const kind: PassKind = wording.length < due.length && left.repair > 0 ? 'repair' : 'correction';
  const taken = kind === 'repair' ? due : left.correction > 0 ? wording : [];
  for (const fix of due) {
    if (taken.includes(fix)) delete fix.entry.unmended;
    else fix.entry.unmended = { ground: 'passes-used-up' };
  }
  if (taken.length === 0) return undefined;
  const stages = writers.filter((stage) => taken.some((fix) => fix.stages.includes(stage))).map(({ name }) => name);
  return { kind, entries: taken.map(({ entry }) => entry), stages };
}
