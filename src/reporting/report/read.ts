import { join, posix, relative } from 'node:path';
import { buildRecordOf } from '../../build/report.js';
import { readTextIfExists, writeText } from '../../platform/files/files.js';
import { readAt } from '../../platform/git/repository/repository.js';
import { isMap, parseJson } from '../../platform/json.js';
import { planOf } from '../../run/folder/record.js';
import type { RunState } from '../../run/state/state.js';
import { markdownOf } from '../review/markdown.js';
import { reviewOf } from '../review/review.js';
import { taskReportOf } from './index.js';
import type { Report } from './schema.js';

type Name = 'report.md' | 'report.json';

/** A branch holds `report.json` on one line. */
export const indented = (json: string): string => `${JSON.stringify(JSON.parse(json), null, 2)}\n`;

/** Rebuilds a report from the run's state, from its branch, or from the `report.json` in its record. */
async function rebuilt(state: RunState, name: Name): Promise<string | undefined> {
  const { where, delivered, id } = state;
  const plan = await planOf(state);
  if (!plan) return undefined;
  if (plan.taskRun) return taskReportOf(state, plan)[name === 'report.md' ? 'markdown' : 'json'];
  if (state.build) return `${buildRecordOf(state, plan)[name]}\n`;

  const path = posix.join(relative(where.top, where.root), plan.config.history_dir, id, name);
  const committed = delivered && (await readAt(where.top, delivered, path).catch(() => undefined));
  if (name === 'report.json') return committed ? indented(committed) : undefined;
  if (committed) return committed;
  const report = parseJson((await readTextIfExists(join(where.record, 'report.json'))) ?? '');
  return isMap(report) ? markdownOf(reviewOf(report as unknown as Report)) : undefined;
}

/** Reads the report from the run's record. One that is missing, empty or cut short is rebuilt. */
export async function readReport(state: RunState, name: Name): Promise<string | undefined> {
  const file = join(state.where.record, name);
  const [kept, whole] = await Promise.all([readTextIfExists(file), rebuilt(state, name).catch(() => undefined)]);
  if (kept === undefined || kept === whole) return whole;
  if (whole?.startsWith(kept)) return writeText(file, whole).then(() => whole);
  return (name === 'report.json' ? isMap(parseJson(kept)) : kept.trim()) ? kept : whole;
}
