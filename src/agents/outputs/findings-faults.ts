import { z } from 'zod';
import { oneLine } from '../../platform/text.js';
import { findingSchema, type Finding, type Fix } from './findings.js';
import type { Verdict } from './schemas.js';

export function pipelineFaults(findings: Finding[], known: string[]): string[] {
  return findings.flatMap(({ pipeline }, at) =>
    pipeline === undefined || known.includes(pipeline)
      ? []
      : `findings[${at}].pipeline: there is no pipeline ${pipeline}; leave it out, or use one of: ${known.join(', ')}`,
  );
}

const fixFaults = (where: string, fix: Fix | undefined): string[] =>
  fix?.needs === 'test' && !fix.assert ? [`${where}.fix: a fix that needs a test must say what to "assert"`] : [];

/**
 * Each finding about the story's own change must be fixed or dropped with a reason. It may not go to the backlog just
 * because it is minor.
 */
export function handlingFaults({ findings = [], weighed = [] }: Verdict): string[] {
  return [
    ...findings.flatMap(({ about, fix, drop }, at) =>
      about === 'change' && !fix === !drop
        ? `findings[${at}]: a finding about the change needs either "fix" or "drop"`
        : fixFaults(`findings[${at}]`, fix),
    ),
    ...weighed.flatMap(({ fix, drop, repaired, disagree }, at) =>
      [fix, drop, repaired, disagree].filter(Boolean).length === 1
        ? fixFaults(`weighed[${at}]`, fix)
        : `weighed[${at}]: give exactly one of "fix", "drop", "repaired" and "disagree"`,
    ),
  ];
}

/** The findings that could be rescued from an invalid output, and those that are invalid themselves. */
export interface Salvage {
  findings: Finding[];
  refused: { title: string; body: string; why: string }[];
}

export function salvageFrom(output: unknown, pipelines: string[]): Salvage {
  const salvage: Salvage = { findings: [], refused: [] };
  const listed = z.object({ findings: z.array(z.unknown()) }).safeParse(output).data?.findings ?? [];
  for (const raw of listed.slice(0, 50)) {
    const { data, error } = findingSchema.safeParse(raw);
    const faults = data
      ? pipelineFaults([data], pipelines).map((fault) => fault.replace('findings[0].', ''))
      : error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    const title = z.object({ title: z.string().min(1) }).safeParse(raw).data?.title ?? 'A finding with no title';
    if (data && faults.length === 0) salvage.findings.push(data);
    else
      salvage.refused.push({
        title: oneLine(title),
        body: oneLine(JSON.stringify(raw) ?? '', 4000),
        why: oneLine(faults.join('; '), 600),
      });
  }
  return salvage;
}
