// Green results, shared by the project's runs. A file holds no output and no variable's value: only its name depends on them.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../platform/files/files.js';
import { stableVariables } from '../platform/processes/variables.js';
import { digestOf } from '../platform/text.js';
import { settingsDigest } from './provisions.js';
import type { Trial } from './rules/trial.js';
import type { GateContext } from './types.js';

const FORMAT = 2;

export async function resultKey(lab: GateContext, commit: string, what: unknown): Promise<string> {
  const [tree, settings] = await Promise.all([lab.workspace.treeOf(commit), settingsDigest(lab)]);
  return digestOf(JSON.stringify([FORMAT, lab.project.root, tree, what, settings, stableVariables(lab.env)]));
}

export async function findResult(lab: GateContext, key: string): Promise<Trial | null> {
  const kept = await readJsonIfExists<{ trial: Trial }>(join(lab.resultsDir, `${key}.json`)).catch(() => undefined);
  return kept?.trial ?? null;
}

export async function keepResult(
  lab: GateContext,
  key: string,
  { passed, outcome, tests, counters, flaky }: Trial,
): Promise<void> {
  // A tree that has been seen to fail is no longer known to be green.
  if (!passed) return rm(join(lab.resultsDir, `${key}.json`), { force: true });
  const plain = (list: Trial['tests']): Trial['tests'] => list?.map(({ message, ...test }) => test);
  const trial: Trial = { passed, outcome, tests: plain(tests), counters, flaky: plain(flaky), tail: [], ms: 0 };
  await writeJson(join(lab.resultsDir, `${key}.json`), { format: FORMAT, trial });
}
