import type { ComparedCheck, CriterionProof, GateResult, Mutants } from '../../gates/proof.js';
import type { Change } from '../../platform/git/change.js';
import type { TimedCommand } from '../../platform/jobs/timed-commands.js';
import type { Dependency } from '../../project/stories/graph.js';
import type { PassRecord, RulingRecord, StrayRecord } from '../../run/state/records.js';
import type { RunState } from '../../run/state/state.js';
import type { ReportedTurn, Spending } from '../../run/view/spending.js';
import type { ReportedChoice } from './choices.js';
import type { ReportedFinding } from './findings.js';

/**
 * The content of `report.json`, from which the Markdown is rendered. Every list holds objects, because Prettier would
 * refold a list of plain values to each project's line width.
 */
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
  summaries: { stage: string; text: string }[];
  attention: Attention[];
  changes: Change[];
  criteria: {
    criterion: number;
    text: string;
    /** Null when the pipeline does not tie tests to criteria. */
    proof: CriterionProof['status'] | null;
    note: string | null;
    tests: CriterionProof['tests'];
    met: boolean | null;
    evidence: string | null;
  }[];
  gates: Pick<GateResult, 'gate' | 'status' | 'summary'>[];
  /** The story's own checks. Reports of earlier releases lack this. */
  checks?: ComparedCheck[];
  /** Null if none was tried. Reports of earlier releases lack this and `warnings`. */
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

/** The titles of the kinds of point under "What needs your eye", in the order shown, with the gravest first. */
export const ATTENTION = {
  gate: 'Not proven',
  criterion: 'Proof to check',
  inspection: 'Not inspected',
  choice: 'Design choice made for you',
  finding: 'Not fixed',
  conflict: 'Resolved conflict',
  ruling: 'Overruled',
  expectation: 'Changed expectation',
  manifest: 'Dependencies',
  denied: 'Denied call',
  'left-out': 'Not delivered',
  waiver: 'Waiver',
  warning: 'Warning',
  excused: 'Excused test',
  unsigned: 'Unsigned commit',
  widening: 'Wider scope',
  stray: 'Stray edit',
  message: 'Message during the run',
} as const;

export interface Attention {
  kind: keyof typeof ATTENTION;
  message: string;
}
