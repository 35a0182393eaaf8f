import type { ComparedCheck, CriterionProof, GateResult, Mutants } from '../../gates/proof.js';
import type { Change } from '../../platform/git/change.js';
import type { TimedCommand } from '../../platform/jobs/timed-commands.js';
import type { Dependency } from '../../project/stories/graph.js';
import type { PassRecord, RulingRecord, StrayRecord } from '../../run/state/records.js';
import type { RunState } from '../../run/state/state.js';
import type { ReportedTurn, Spending } from '../../run/view/spending.js';
import type { ReportedChoice } from './choices.js';
import type { ReportedFinding } from './findings.js';

/** The content of `report.json`, from which the review is made. Reports of earlier releases lack the optional keys. */
export interface Report extends Spending {
  format: 1;
  id: string;
  title: string;
  description: string | null;
  pipeline: string;
  branch: string;
  base: string;
  dependencies: Dependency[];
  tested_commit: string | null;
  started_at: string;
  finished_at: string;
  /** Every summary in order, so a stage may have several. `changed` is false if its turn changed no file. */
  summaries: { stage: string; text: string; attempt?: number; changed?: boolean }[];
  /** What the stages flagged. The verifier says which are `outdated`: no longer true of the delivered work. */
  caveats?: { stage: string; criterion: number | null; text: string; answer: string | null; outdated: boolean }[];
  closes?: { issue: string }[];
  attention: Attention[];
  changes: Change[];
  criteria: {
    criterion: number;
    text: string;
    /** It is the note of a `reopen`. */
    reopened?: boolean;
    /** Null when the pipeline does not tie tests to criteria. */
    proof: CriterionProof['status'] | null;
    note: string | null;
    tests: CriterionProof['tests'];
    met: boolean | null;
    evidence: string | null;
  }[];
  gates: Pick<GateResult, 'gate' | 'status' | 'summary'>[];
  /** The story's own checks. */
  checks?: ComparedCheck[];
  /** Null if none was tried. */
  mutants?: Mutants | null;
  /** `answer` is the verifier's. */
  warnings?: { warning: string; answer: string | null }[];
  expectations: { id: string; file: string; detail: string; criterion: number | null; reason: string | null }[];
  choices: ReportedChoice[];
  /** `quote` is the person's reason for leaving the path alone. */
  widenings: { path: string; reason: string; by: 'verifier' | 'person'; quote: string | null }[];
  findings: ReportedFinding[];
  /** `delivered` is true if the version that no inspector read is the one that was delivered. */
  missed_inspections: { stage: string; delivered: boolean; reason: string }[];
  rulings: (Omit<RulingRecord, 'objection' | 'finding'> & { objection: string | null; finding: string | null })[];
  passes: {
    kind: PassRecord['kind'];
    attempt: number;
    stages: { stage: string }[];
    findings: { id: string }[];
    undone: string | null;
  }[];
  stray_edits: { stage: string; attempt: number; path: string; outcome: StrayRecord['outcome']; reason: string }[];
  /** `judged` is true if the verifier read the result. Otherwise the verdict dates from before the refresh. */
  refreshes: { from: string; to: string; old_tip: string; conflicts: { path: string }[]; judged: boolean }[];
  attempts: number;
  retries: RunState['retries'];
  escalations?: RunState['escalations'];
  stages: ({ stage: string; finished_turns?: number } & Spending)[];
  turn_log: ReportedTurn[];
  commands?: { command: TimedCommand; runs: number; seconds: number }[];
}

/** `grave` may be a reason not to merge, `check` is worth a look, and `note` is only for the record. */
export type Weight = 'grave' | 'check' | 'note';

/** Each kind of point under "What needs your eye", with its title and its usual weight. Equals are shown in this order. */
export const ATTENTION = {
  gate: ['Not proven', 'check'],
  criterion: ['Proof to check', 'check'],
  caveat: ['Caveat', 'check'],
  finding: ['Not fixed', 'check'],
  inspection: ['Not inspected', 'check'],
  choice: ['Design choice made for you', 'check'],
  conflict: ['Resolved conflict', 'check'],
  ruling: ['Overruled', 'check'],
  expectation: ['Changed expectation', 'check'],
  manifest: ['Dependencies', 'check'],
  denied: ['Denied call', 'check'],
  'left-out': ['Not delivered', 'check'],
  waiver: ['Waiver', 'check'],
  warning: ['Warning', 'check'],
  excused: ['Excused test', 'note'],
  unsigned: ['Unsigned commit', 'note'],
  widening: ['Wider scope', 'note'],
  stray: ['Stray edit', 'note'],
  message: ['Message during the run', 'note'],
} satisfies Record<string, [string, Weight]>;

export interface Attention {
  kind: keyof typeof ATTENTION;
  message: string;
  weight?: Weight;
  /** The verifier's. */
  answer?: string | null;
  /** Where in the change it is, as far as that is known. */
  path?: string;
  line?: number;
}
