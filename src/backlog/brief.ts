import { posix } from 'node:path';
import type { Finding } from '../agents/outputs/findings.js';
import type { Config } from '../project/config/schema.js';
import { keyOf, slugOf } from '../run/findings/identity.js';
import type { Ground, LedgerEntry } from '../run/findings/ledger.js';

/** A brief is a backlog item: a finding that was filed for later. This is also what `sync_command` reads on stdin. */
export interface Brief extends Pick<Finding, 'title' | 'body' | 'category' | 'severity' | 'confidence' | 'paths'> {
  format: 1;
  key: string;
  slug: string;
  effort: Finding['effort'] | null;
  pipeline: string;
  /** True if the finding named no pipeline, so that `pipeline` is the config's default. */
  pipeline_is_default: boolean;
  area: string;
  not_in_scope: string | null;
  column: string;
  ground: Ground | 'abandoned';
  /** Why it was not fixed, if there is more to say than `ground` does. */
  note: string | null;
  /** `nonce` tells apart two runs with the same id. */
  origin: { run: string; nonce: string; finding: string };
}

/** The deepest folder that holds all the paths. */
export function areaOf(paths: string[]): string {
  const [first = [], ...others] = paths.map((path) => posix.dirname(path).split('/'));
  const depth = first.findIndex((part, at) => others.some((other) => other[at] !== part));
  return first.slice(0, depth < 0 ? undefined : depth).join('/') || '.';
}

function columnOf(finding: Pick<Finding, 'category' | 'severity' | 'confidence'>, triage: Config['triage']): string {
  const fits = (row: Config['triage'][number]): boolean =>
    (['category', 'severity', 'confidence'] as const).every((key) => (row[key] ?? finding[key]) === finding[key]);
  return triage.find(fits)?.column ?? 'Needs a look';
}

export function briefOf(
  { id, finding, end }: Pick<LedgerEntry, 'id' | 'finding' | 'end'>,
  run: { id: string; nonce: string },
  config: Config,
): Brief {
  const { title, body, category, severity, confidence, paths } = finding;
  return {
    format: 1,
    key: keyOf(finding),
    slug: slugOf(finding),
    title,
    body,
    category,
    severity,
    confidence,
    effort: finding.effort ?? null,
    pipeline: finding.pipeline ?? config.pipeline,
    pipeline_is_default: finding.pipeline === undefined,
    paths,
    area: finding.area ?? areaOf(paths),
    not_in_scope: finding.not_in_scope ?? null,
    column: columnOf(finding, config.triage),
    ground: end?.kind === 'filed' ? end.ground : 'abandoned',
    note: (end?.kind === 'filed' && end.note) || null,
    origin: { run: run.id, nonce: run.nonce, finding: id },
  };
}
