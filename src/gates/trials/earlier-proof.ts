// When only documents have changed since the last proof, the suite and the checks run again. The gates then judge as
// usual, but take the results of their other trials from that proof.
import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import type { CandidateChange } from '../diff/read-change.js';
import { resultKey } from './result-cache.js';

type Change = Pick<CandidateChange, 'context' | 'base' | 'candidate' | 'edits' | 'settings'>;

const fileOf = ({ context }: Change): string => join(context.runDir, 'last-proof.json');

// Both files only save time, so one that cannot be read counts as missing.
const read = <T>(file: string): Promise<T | undefined> => readJsonIfExists<T>(file).catch(() => undefined);

async function keyOf({ context, base, candidate, edits, settings }: Change): Promise<string> {
  // Markdown among the source may be a template that the code reads.
  const isAmongSource = pathMatcher(context.config.source_dirs.filter((dir) => cleanPattern(dir) !== '.'));
  const documents = edits.flatMap(({ path, role }) => (role === 'document' && !isAmongSource(path) ? path : []));
  const code = await context.workspace.withPathsFrom(candidate, base, documents);
  return resultKey(context, base, ['proof', code, context.config, settings.removesTests]);
}

/** The folder of the step that last proved the same source and tests. */
export const findEarlierProof = (change: Change): Promise<string | null> =>
  change.context.step.once('earlier-proof', async () => {
    const last = await read<{ key: string; dir: string }>(fileOf(change));
    return last && last.key === (await keyOf(change)) ? last.dir : null;
  });

/** Only for a proof with no red gate, since the cause of a failure may have gone by the next time. */
export const keepProof = async (change: Change): Promise<void> =>
  writeJson(fileOf(change), { format: 1, key: await keyOf(change), dir: change.context.step.dir });

/** What the step in `dir` recorded under a label. */
export const recordedIn = async <T>(dir: string, label: string): Promise<T | undefined> =>
  (await read<{ value: T }>(join(dir, `${label}.json`)))?.value;
