import { clip, printable } from '../platform/text.js';
import type { GateResult } from './proof.js';

export const MAX_LISTED_PATHS = 20;
const MAX_LINES = 30;
const MAX_LENGTH = 300;

export function bounded(lines: string[], most = MAX_LINES): string[] {
  const shown = lines.slice(0, most).map((line) => clip(printable(line), MAX_LENGTH));
  return lines.length > most ? [...shown, `… and ${lines.length - most} more`] : shown;
}

const FAILURE = /^\s*(not ok\b(?!.*# TODO)|(--- )?FAIL(ED)?\b|[✖✗] )/;
const FAILURE_LINES = 12;

/** The end of a command's output. Some runners go on after a failure and never name it again, so the first is kept too. */
export function lastLines(output: string): string[] {
  const lines = output.split(/[\r\n]+/).filter((line) => line.trim());
  const tail = lines.slice(1 - MAX_LINES);
  const isFailure = (line: string): boolean => FAILURE.test(printable(line));
  const first = tail.some(isFailure) ? -1 : lines.findIndex(isFailure);
  return bounded(
    first < 0 ? tail : [...lines.slice(first, first + FAILURE_LINES), '…', ...tail.slice(FAILURE_LINES + 1)],
  );
}

export function gateResult(
  gate: string,
  status: GateResult['status'],
  summary: string,
  { evidence = [], ...rest }: Partial<Pick<GateResult, 'evidence' | 'log' | 'cure'>> = {},
): GateResult {
  return { gate, status, summary: printable(summary), evidence: bounded(evidence), ...rest };
}
