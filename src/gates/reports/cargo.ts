import type { PrintedFormat } from './format.js';
import type { TestCase } from './test-case.js';

export const cargoFormat: PrintedFormat = { source: 'output', lineReader: cargoReader };

const STATUSES: Record<string, TestCase['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };
const KEPT_OUTPUT = 1000;

/** Reads what `cargo test` prints, a line at a time, into `tests`. Stable Rust has no form meant for programs. */
function cargoReader(tests: TestCase[]): (line: string) => void {
  let place: Pick<TestCase, 'group' | 'file'> = { group: '' };
  let listing = false;
  let explained: TestCase | undefined;
  return (line) => {
    const [, unit, target, binary] = /^\s+Running (unittests )?(\S+) \(.*\/([^/]+)-[0-9a-f]+\)$/.exec(line) ?? [];
    const crate = /^\s+Doc-tests (\S+)$/.exec(line)?.[1];
    if (target) place = { group: unit ? `${binary} ${target}` : target };
    else if (crate) place = { group: `${crate} doc-tests` };

    // What a failing test printed comes after the list, and is no result however it looks.
    if (/^running \d+ tests?$/.test(line)) listing = true;
    else if (/^(failures:|successes:|test result: )/.test(line)) [listing, explained] = [false, undefined];
    const [, name, result = ''] = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    const status = STATUSES[result];
    if (listing && name && status) tests.push({ name, ...place, status });

    const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
    if (heading) explained = tests.findLast((test) => test.name === heading && test.status === 'failed');
    else if (explained && (explained.message ?? '').length < KEPT_OUTPUT)
      explained.message = `${explained.message ?? ''}${line}\n`;
  };
}
