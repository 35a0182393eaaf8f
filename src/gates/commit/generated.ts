import { join } from 'node:path';
import { staysIn } from '../../platform/files/links.js';
import { cloneTopOf } from '../../platform/git/workspace/layout.js';
import { digestOf } from '../../platform/text.js';
import { isThere } from '../trees/copied-files.js';
import { tryCheck, trySuite } from '../trials/run-trial.js';
import type { GateContext } from '../context.js';

/**
 * Returns those of `paths` that the setup, the suite or a check creates in the clean clone. The clone must already hold
 * `commit`.
 */
export async function madeInClone(
  context: GateContext,
  commit: string,
  paths: string[],
  hasSuite: boolean,
): Promise<string[]> {
  const { cloneDir } = context.workspace;
  const made = new Set<string>();
  const lookAfter = async (what: string, run: (label: string) => Promise<unknown>): Promise<void> => {
    if (paths.every((path) => made.has(path))) return;
    const label = `generated-${digestOf(`${what} ${paths.join()}`).slice(0, 16)}`;
    const found = await context.step.once(`${label}.found`, async () => {
      await run(label);
      const isMade = async (path: string): Promise<boolean> =>
        (await isThere(path)) && staysIn(cloneTopOf(context.runDir), path);
      const there = await Promise.all(paths.map((path) => isMade(join(cloneDir, path))));
      return paths.filter((_, at) => there[at]);
    });
    for (const path of found) made.add(path);
  };
  const options = {
    commit,
    afresh: true,
    note: 'Checking whether the project makes the ignored files that the change names',
  };
  await lookAfter('setup', async () => {});
  if (hasSuite) await lookAfter('suite', (label) => trySuite(context, { ...options, label }));
  for (const command of context.config.check_commands)
    await lookAfter(`check ${command}`, (label) => tryCheck(context, command, { ...options, label }));
  return [...made];
}
