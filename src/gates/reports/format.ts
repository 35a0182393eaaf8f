// The interface of a test report format. Each format has a file of its own, and index.ts lists them.
import type { TestCase } from './test-case.js';

export type ReportFormat = FileFormat | PrintedFormat;

/** A report that the test command writes to the files that `test_report` names. */
export interface FileFormat {
  source: 'file';
  /** Completes "report.xml is cut short or is not …". */
  name: string;
  /** Whether a file with this path may be in this format. Formats that match are tried in the order of the list. */
  matches(path: string): boolean;
  /** Undefined unless the file is a whole report in this format. `roots` are the absolute paths of the project. */
  read(path: string, roots: string[]): Promise<TestCase[] | undefined>;
}

/** A report that the test command prints, for `test_report: stdout`. */
export interface PrintedFormat {
  source: 'output';
  /** Returns a function that is given every line of the output, in whatever format, and adds what it finds to `tests`. */
  lineReader(tests: TestCase[]): (line: string) => void;
}

/** The longest message of a failure that is kept. */
export const MESSAGE_LENGTH = 240;
