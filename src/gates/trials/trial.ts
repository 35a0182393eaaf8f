import { isMap, parseJson } from '../../platform/json.js';
import { printable } from '../../platform/text.js';
import { describeFailure, except, withStatus, type TestCase } from '../reports/test-case.js';

/** What one command did on one commit. */
export interface Trial {
  passed: boolean;
  /** Set if the command did not get as far as giving results for single tests. */
  fault?: 'setup' | 'timeout' | 'command' | 'report';
  /** Completes "The command …". */
  outcome: string;
  /** From the report, if one was written. */
  tests?: TestCase[];
  /** What the output of a failure blames: code that did not load, or a name that is not defined. */
  lacks?: 'module' | 'name';
  /** What the command printed, if it was asked for and is a JSON map of numbers. */
  counters?: Record<string, number>;
  /** On a cached result, these tests failed in the run before it. An empty list means that no report named them. */
  flaky?: TestCase[];
  /** On a suite's run that has a build: it wrote no tracked file, so a fresh checkout holds none of the build's output. */
  hasCleanBuild?: boolean;
  /** It was taken from an earlier proof, and cost no time. */
  isEarlier?: boolean;
  /** The end of the output. A cached result has neither this nor a log. */
  tail: string[];
  log?: string;
  /** Running time, with that of any setup it needed. */
  ms: number;
  /** On a cached result, whose `ms` is 0: what it took when it ran. */
  cachedMs?: number;
}

export const failuresOf = (trial: Trial): TestCase[] => withStatus(trial.tests, 'failed');

export function evidenceOf(trial: Trial, failures = failuresOf(trial)): string[] {
  return failures.length > 0 ? failures.map(describeFailure) : trial.tail;
}

const NOT_LOADED =
  /Cannot find (module|package)|does not provide an export named|Named export .* not found|Test suite failed to run|Failed to (load url|resolve import)|\b(ImportError|ModuleNotFoundError|LoadError)\b|errors? during collection|error TS\d+|\[(build|setup) failed\]|could not compile|COMPILATION ERROR|cannot find symbol|error CS\d+/;
const NOT_DEFINED = /is not a (function|constructor)|has no attribute/;

export function missingIn(output: string): Trial['lacks'] {
  const plain = printable(output);
  return NOT_LOADED.test(plain) ? 'module' : NOT_DEFINED.test(plain) ? 'name' : undefined;
}

/** Whether a trial passed, or failed only in tests that are excused. */
export function passesExcept(trial: Trial, excused: TestCase[]): boolean {
  const failures = failuresOf(trial);
  return trial.passed || (failures.length > 0 && except(failures, excused).length === 0);
}

/** One sentence on a trial of `subject`, such as "The suite". */
export const describeTrial = (subject: string, trial: Trial): string =>
  `${trial.fault === 'setup' ? 'The setup command' : subject} ${trial.outcome}.`;

/** Reads the counts from the whole output, or else from its end, because `npm run` prints a banner first. */
export function parseCounters(output: string): Record<string, number> | undefined {
  const text = output.trim();
  const isCounters = (value: unknown): value is Record<string, number> =>
    isMap(value) && Object.values(value).every(Number.isFinite);
  return [text, text.slice(text.lastIndexOf('\n{') + 1)].map(parseJson).find(isCounters);
}
