/** Each kind of failure, with what it means and what its groups are keyed by. */
export const FAILURE_KINDS = {
  escalation: 'the run stopped for a person; by cause',
  retry: 'an attempt failed and was sent back; by category',
  rerun: 'a turn died or left unusable outputs; by stage',
  finding: "a small fault in the story's own change; by category",
  'stray-edit': 'a stage edited outside its area; by stage',
  widening: "the story's scope was too narrow, and the verifier opened a path; by path",
  dispute: 'the adjudicator had to rule on a demand; by ruling',
} as const;
export type FailureKind = keyof typeof FAILURE_KINDS;

export interface FailureGroup {
  kind: FailureKind;
  name: string;
  count: number;
  runs: string[];
  /** The latest examples, from as many different runs as there is room for. */
  examples: { run: string; text: string }[];
}

export interface Tally {
  runs: {
    id: string;
    title: string;
    status: string;
    attempts: number;
    failures: number;
    /** Active time. */
    seconds: number;
    cost_usd: number | null;
  }[];
  /** The groups that affect the most runs come first. */
  groups: FailureGroup[];
}
