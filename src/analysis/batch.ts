import { warnOfUnreadable } from '../reporting/history/warn-unreadable.js';
import { UserError } from '../platform/errors.js';
import { nearest, quoted } from '../platform/yaml/problem.js';
import type { Config } from '../project/config/schema.js';
import type { Tally } from '../project/plan/tally.js';
import { failuresIn, tallyOf } from '../reporting/history/failures.js';
import { readHistory, type History } from '../reporting/history/read.js';
import { readSources } from '../reporting/history/sources.js';
import type { ProjectFolders } from '../run/handle/locate.js';

function named(runs: History['runs'], ids: string[]): History['runs'] {
  const known = runs.map(({ sample }) => sample.id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown === undefined) return runs.filter(({ sample }) => ids.includes(sample.id));
  const guess = nearest(unknown, known);
  throw new UserError(`This project's history has no run ${quoted(unknown)}.`, {
    next: `${guess ? `Did you mean ${guess}? ` : ''}With no id, \`storyrun analyze\` reads the latest runs.`,
  });
}

/** Counts the failures of the named runs, or else of the `last` stories and builds. */
export async function tallyBatch(place: ProjectFolders, config: Config, ids: string[], last: number): Promise<Tally> {
  const history = await readHistory(place, config);
  const hasWorked = ({ sample }: History['runs'][number]): boolean =>
    sample.kind !== 'task' && sample.status !== 'queued';
  const batch = ids.length > 0 ? named(history.runs, ids) : history.runs.filter(hasWorked).slice(-last);
  const sources = batch.map(({ source }) => source);
  const read = await readSources(place.project, sources, failuresIn);
  const runs = batch.flatMap(({ sample, source }) => {
    const failures = read.get(source.key);
    return failures ? { sample, failures } : [];
  });
  warnOfUnreadable(batch.length - runs.length + (ids.length > 0 ? 0 : history.unreadable));
  return tallyOf(runs);
}
