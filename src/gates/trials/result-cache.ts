// Caches passing results for all runs of a project. No output and no variable's value is stored, so a cache file cannot
// leak a secret.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { stableVariables } from '../../platform/processes/variables.js';
import { digestOf } from '../../platform/text.js';
import { settingsDigest } from '../trees/copied-files.js';
import type { Trial } from './trial.js';
import type { GateContext } from '../context.js';

const FORMAT = 2;

export async function resultKey(context: GateContext, commit: string, what: unknown): Promise<string> {
  const [tree, settings] = await Promise.all([context.workspace.treeOf(commit), settingsDigest(context)]);
  return digestOf(JSON.stringify([FORMAT, context.project.root, tree, what, settings, stableVariables(context.env)]));
}

export async function cachedResult(context: GateContext, key: string): Promise<Trial | null> {
  const kept = await readJsonIfExists<{ trial: Trial }>(join(context.resultsDir, `${key}.json`)).catch(() => undefined);
  return kept?.trial ?? null;
}

export async function cacheResult(
  context: GateContext,
  key: string,
  { passed, outcome, tests, counters, flaky, hasCleanBuild, ms }: Trial,
): Promise<void> {
  // A tree that has been seen to fail is no longer known to be green.
  if (!passed) return rm(join(context.resultsDir, `${key}.json`), { force: true });
  const plain = (list: Trial['tests']): Trial['tests'] => list?.map(({ message, ...test }) => test);
  const trial: Trial = {
    passed,
    outcome,
    tests: plain(tests),
    counters,
    flaky: plain(flaky),
    hasCleanBuild,
    tail: [],
    ms: 0,
    cachedMs: ms,
  };
  await writeJson(join(context.resultsDir, `${key}.json`), { format: FORMAT, trial });
}
