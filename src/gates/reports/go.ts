import { parseJson } from '../../platform/json.js';
import type { PrintedFormat } from './format.js';
import type { TestCase } from './test-case.js';

export const goFormat: PrintedFormat = { source: 'output', lineReader: goReader };

interface GoEvent {
  Action?: string;
  Package?: string;
  ImportPath?: string;
  FailedBuild?: string;
  Test?: string;
  Output?: string;
}

const STATUSES: Record<string, TestCase['status']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };
const FRAMING = /^\s*(=== |--- |# |FAIL\b|PASS\b)/;
const KEPT_OUTPUT = 1000;

const eventOf = (line: string): GoEvent => (line.startsWith('{') && parseJson(line)) || {};

/** Reads `go test -json`, a line at a time, into `tests`. */
function goReader(tests: TestCase[]): (line: string) => void {
  const outputs = new Map<string, string>();
  const running = new Map<string, TestCase>();
  const withFailedTest = new Set<string>();
  return (line) => {
    const { Action: action = '', Package, ImportPath, FailedBuild, Test: name, Output: output } = eventOf(line);
    const group = Package ?? ImportPath;
    if (!group) return;
    const key = name ? `${group} ${name}` : group;
    const said = outputs.get(FailedBuild ?? key) ?? '';
    if (output && said.length < KEPT_OUTPUT && !FRAMING.test(output)) outputs.set(key, said + output);
    // A test that never ends, since the process died or timed out in it, has failed.
    if (action === 'run' && name) running.set(key, tests[tests.push({ name, group, status: 'failed' }) - 1]!);

    const status = STATUSES[action];
    if (!status) return;
    const test = running.get(key);
    outputs.delete(key);
    running.delete(key);
    if (test) Object.assign(test, { status }, status === 'failed' && { message: said });
    if (status !== 'failed') return;
    if (name) return void withFailedTest.add(group);
    const hasUnended = [...running.values()].some((other) => other.group === group);
    if (!withFailedTest.has(group) && !hasUnended)
      tests.push({ name: group, group: '', status, message: said, unloaded: true });
  };
}
