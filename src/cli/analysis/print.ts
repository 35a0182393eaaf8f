import { countOf, type Tally } from '../../core/analysis/failures.js';
import { leadOf } from '../../core/analysis/proposals.js';
import { NO_PATTERN } from '../../core/analysis/report.js';
import type { Pattern } from '../../core/analysis/schema.js';
import { listPaths } from '../../core/run/narrate.js';
import { oneLine, plural } from '../../core/text.js';
import { fitted } from '../layout.js';
import { print } from '../output.js';
import { indent } from '../runs/describe.js';
import { columns } from '../table.js';

/** `brief` is its key, once it is filed. */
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
