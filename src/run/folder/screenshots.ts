import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckSide, ComparedCheck } from '../../gates/proof.js';

/** The folder of a run's record that holds the screenshots of its story's checks. */
export const SCREENSHOTS_DIR = 'screenshots';

/**
 * Copies the checks' screenshots into the record, which outlasts the step's folder, and returns the checks with those
 * paths. The names start with `step`, since a run may go back to an earlier proof.
 */
export function recordScreenshots(record: string, step: string, checks: ComparedCheck[]): Promise<ComparedCheck[]> {
  const folder = join(record, SCREENSHOTS_DIR);
  async function copy(side: CheckSide, name: string): Promise<CheckSide> {
    if (!side.screenshot) return side;
    const screenshot = join(folder, `${step}-check-${name}.png`);
    await mkdir(folder, { recursive: true });
    await copyFile(side.screenshot, screenshot);
    return { ...side, screenshot };
  }
  return Promise.all(
    checks.map(async (check, at) => ({
      ...check,
      before: await copy(check.before, `${at + 1}-before`),
      after: await copy(check.after, `${at + 1}-after`),
    })),
  );
}
