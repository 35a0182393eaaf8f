// Green results, shared by the project's runs. A file holds no output and no variable's value: only its name depends on them.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Trial } from '../core/gates/trial.js';
import { stableVariables } from '../core/gates/variables.js';
import { digestOf } from '../core/text.js';
import { readJsonIfExists, writeJson } from '../host/files.js';
import { settingsDigest } from './provisions.js';
import type { Lab } from './types.js';

const FORMAT = 2;

export async function resultKey(lab: Lab, commit: string, what: unknown): Promise<string> {
  const [tree, settings] = await Promise.all([lab.workspace.treeOf(commit), settingsDigest(lab)]);
  return digestOf(JSON.stringify([FORMAT, lab.project.root, tree, what, settings, stableVariables(lab.env)]));
}

export async function findResult(lab: Lab, key: string): Promise<Trial | null> {
  const kept = await readJsonIfExists<{ trial: Trial }>(join(lab.resultsDir, `${key}.json`)).catch(() => undefined);
  return kept?.trial ?? null;
}

export async function keepResult(
  lab: Lab,
  key: string,
  { passed, outcome, tests, counters, flaky }: Trial,
): Promise<void> {
  // A tree that has been seen to fail is no longer known to be green.
  if (!passed) return rm(join(lab.resultsDir, `${key}.json`), { force: true });
  const plain = (list: Trial['tests']): Trial['tests'] => list?.map(({ message, ...test }) => test);
  const trial: Trial = { passed, outcome, tests: plain(tests), counters, flaky: plain(flaky), tail: [], ms: 0 };
  await writeJson(join(lab.resultsDir, `${key}.json`), { format: FORMAT, trial });
}
