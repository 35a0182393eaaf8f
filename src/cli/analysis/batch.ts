import { failuresIn, tallyOf, type Tally } from '../../core/analysis/failures.js';
import type { Config } from '../../core/config.js';
import { UserError } from '../../core/errors.js';
import { nearest, quoted } from '../../core/read/problem.js';
import { readHistory, type History } from '../../host/history.js';
import { readSources } from '../../host/history/sources.js';
import { sayLeftOut } from '../left-out.js';
import type { Place } from '../runs/locate.js';

function named(runs: History['runs'], ids: string[]): History['runs'] {
  const known = runs.map(({ sample }) => sample.id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown === undefined) return runs.filter(({ sample }) => ids.includes(sample.id));
  const guess = nearest(unknown, known);
  throw new UserError(`This project's history has no run ${quoted(unknown)}.`, {
    next: `${guess ? `Did you mean ${guess}? ` : ''}With no id, \`storyrun analyze\` reads the latest runs.`,
  });
}

/** The runs that are named, or else the `last` stories and builds. */
export async function tallyBatch(place: Place, config: Config, ids: string[], last: number): Promise<Tally> {
  const history = await readHistory(place, config);
  const hasWorked = ({ sample }: History['runs'][number]): boolean =>
    sample.kind !== 'errand' && sample.status !== 'queued';
  const batch = ids.length > 0 ? named(history.runs, ids) : history.runs.filter(hasWorked).slice(-last);
  const sources = batch.map(({ source }) => source);
  const read = await readSources(place.project, sources, failuresIn);
  const runs = batch.flatMap(({ sample, source }) => {
    const failures = read.get(source.key);
    return failures ? { sample, failures } : [];
  });
  sayLeftOut(batch.length - runs.length + (ids.length > 0 ? 0 : history.unreadable));
  return tallyOf(runs);
}
