// An editable install, or PYTHONPATH, can make the clone's tests import the code in the person's checkout.
import { join } from 'node:path';
import { groupBy } from '../../platform/lists.js';
import type { GateContext } from '../context.js';
import { isRunnable, rolesOf } from '../diff/edits.js';
import { textOf } from '../diff/read-change.js';
import { readTestFile } from '../test-files/declarations.js';
import { importsOf } from '../test-files/imports.js';
import { commitOf } from '../trees/clone.js';
import { isThere } from '../trees/copied-files.js';
import { trySuite } from '../trials/run-trial.js';

const MAX_TEST_FILES = 40;

const leavesMark = (mark: string): string =>
  `\ntry:\n    open(${JSON.stringify(mark)}, 'w').close()\nexcept OSError:\n    pass\n`;

/**
 * Runs the suite with each Python module and test changed to write a marker file when it is loaded. Returns a message
 * if a test was loaded and a module that it imports was not.
 */
export async function findForeignImport(context: GateContext, commit: string): Promise<string | null> {
  const { workspace, config, step } = context;
  const roleOf = rolesOf(config);
  const python = (await workspace.listFiles(commit)).filter((path) => path.endsWith('.py') && !path.startsWith('../'));
  const modules = python.filter((path) => roleOf(path) === 'source');
  const imports: { test: string; candidates: string[] }[] = [];
  for (const test of modules.length > 0
    ? python.filter((path) => roleOf(path) === 'tests').slice(0, MAX_TEST_FILES)
    : []) {
    const text = await textOf(context, commit, test);
    const file = await readTestFile(test, text);
    const used = isRunnable(file) ? importsOf(file, python) : [];
    // One import may fit several files, and only one of them is meant.
    for (const candidates of groupBy(used, (path) =>
      path
        .split('/')
        .slice(path.endsWith('__init__.py') ? -2 : -1)
        .join(),
    ).values()) {
      if (candidates.every((path) => roleOf(path) === 'source')) imports.push({ test, candidates });
    }
  }
  if (imports.length === 0) return null;

  const paths = [...new Set(imports.flatMap(({ test, candidates }) => [test, ...candidates]))];
  const markOf = (path: string): string => join(workspace.cloneDir, `.storyrun-loaded-${paths.indexOf(path)}`);
  const marked = await commitOf(context, 'origin', commit, async () => {
    const files: Record<string, Buffer> = {};
    for (const path of paths) {
      // The tests themselves need not run.
      const end =
        leavesMark(markOf(path)) + (roleOf(path) === 'tests' ? "raise ImportError('storyrun stops here')\n" : '');
      const content = (await workspace.readFile(commit, path))!;
      const main = content.indexOf('\nif __name__');
      files[path] = Buffer.concat([
        content.subarray(0, main < 0 ? undefined : main),
        Buffer.from(end),
        content.subarray(main < 0 ? content.length : main),
      ]);
    }
    return workspace.withFiles(commit, files);
  });
  return step.once('origin-found', async () => {
    await trySuite(context, {
      label: 'origin',
      commit: marked,
      afresh: true,
      note: "Checking that the tests import the clone's own code",
    });
    for (const { test, candidates } of imports) {
      const loaded = await Promise.all(candidates.map((path) => isThere(markOf(path))));
      if (loaded.includes(true) || !(await isThere(markOf(test)))) continue;
      const root = /^(.*?(?:^|\/)(?:src|lib))\//.exec(candidates[0]!)?.[1] ?? '.';
      return `${test} does not import ${candidates[0]} from the clean clone, but from a copy elsewhere, such as an editable install of your checkout. The gates would test the wrong code. Set \`env: {PYTHONPATH: ${root}}\` in the config, or make a virtualenv in setup_command.`;
    }
    return null;
  });
}
