import type { Pattern } from '../agents/outputs/analysis.js';
import { fitted } from '../platform/terminal/layout.js';
import { print } from '../platform/terminal/output.js';
import { columns } from '../platform/terminal/table.js';
import { listPaths, oneLine, plural } from '../platform/text.js';
import type { Tally } from '../project/plan/tally.js';
import { countOf } from '../reporting/history/failures.js';
import { NO_PATTERN } from '../reporting/report/analysis-sections.js';
import { leadOf } from '../reporting/report/proposals.js';
import { indent } from '../run/view/describe.js';

/** `brief` is the key of the pattern's backlog item, once it is filed. */
export type ShownPattern = Pattern & { brief: string | null };

export function printTally(tally: Tally): void {
  print(`${plural(countOf(tally), 'failure')} in ${plural(tally.runs.length, 'run')}`, 'bold');
  if (tally.groups.length === 0) return;
  const rows = tally.groups.map(({ kind, name, count, runs }) => [
    kind,
    oneLine(name, 40),
    `${count}`,
    listPaths(runs),
  ]);
  print(indent(columns([['KIND', 'GROUP', 'COUNT', 'RUNS'], ...rows], [2]).join('\n')));
}

export function printPatterns(patterns: ShownPattern[]): void {
  if (patterns.length === 0) print(`\n${NO_PATTERN}`);
  for (const [at, { title, explanation, runs, confidence, proposals, brief }] of patterns.entries()) {
    print(`\n${at + 1}. ${oneLine(title)}`, 'bold');
    print(fitted(indent(`${explanation}\nRuns: ${runs.join(', ')} (${confidence} confidence)`, '   ')));
    for (const { target, path, change } of proposals) {
      print(fitted(`   ${leadOf(target, oneLine(path))}`), 'cyan');
      print(indent(change, '     '));
    }
    if (brief) print(`   Filed as ${brief}`, 'green');
  }
}
