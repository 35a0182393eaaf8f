import { clip, printable } from '../platform/text.js';
import type { GateResult } from './proof.js';

export const MAX_LISTED_PATHS = 20;
const MAX_LINES = 30;
const MAX_LENGTH = 300;

export function bounded(lines: string[], most = MAX_LINES): string[] {
  const shown = lines.slice(0, most).map((line) => clip(printable(line), MAX_LENGTH));
  return lines.length > most ? [...shown, `… and ${lines.length - most} more`] : shown;
}

export function lastLines(output: string): string[] {
  const lines = output.split(/[\r\n]+/).filter((line) => line.trim());
  return bounded(lines.slice(1 - MAX_LINES));
}

export function gateResult(
  gate: string,
  status: GateResult['status'],
  summary: string,
  { evidence = [], ...rest }: Partial<Pick<GateResult, 'evidence' | 'log' | 'cure'>> = {},
): GateResult {
  return { gate, status, summary: printable(summary), evidence: bounded(evidence), ...rest };
}
