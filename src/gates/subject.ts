// The change that the gates judge, read once.
import { pathMatcher } from '../platform/paths.js';
import { readText, testFileOf, textOf, type ReadChange } from './read-change.js';
import { suiteCommand } from './rules/commands.js';
import { readTestFile } from './rules/declarations.js';
import { rolesOf, type Edit } from './rules/edits.js';
import { runnerEdits, type RunnerEdit } from './rules/runner.js';
import { languageOf } from './rules/scan.js';
import type { SuiteFindings } from './suite.js';

export interface Subject extends ReadChange {
  suite: SuiteFindings;
}
const MAX_WAIVED_FILES = 200;

export async function readChange(
  known: Pick<ReadChange, 'context' | 'base' | 'candidate' | 'settings' | 'facts'>,
): Promise<ReadChange> {
  const { context, base, candidate, settings } = known;
  const { workspace, config } = context;
  const roleOf = rolesOf(config);
  const edits: Edit[] = [];
  for (const { path, kind } of await workspace.changes(base, candidate)) {
    const role = roleOf(path);
    // Snapshots may come in thousands, and no rule reads them.
    const isRead = role !== 'tests' || languageOf(path) || path.endsWith('package.json');
    const [before, after] = await Promise.all([
      isRead && kind !== 'added' ? textOf(context, base, path) : '',
      isRead && kind !== 'deleted' ? readText(context, candidate, path) : '',
    ]);
    edits.push({ path, kind, role, before, after: after ?? '', isUnread: after === undefined });
  }

  const holdsTests = (path: string): boolean => ['tests', 'inline'].includes(roleOf(path));
  const withTests = edits.filter(({ path }) => holdsTests(path));
  const files = {
    before: withTests.filter(({ kind }) => kind !== 'added').map(({ path, before }) => readTestFile(path, before)),
    after: withTests.filter(({ kind }) => kind !== 'deleted').map(({ path, after }) => readTestFile(path, after)),
  };
  let listed: Promise<string[]> | undefined;
  const paths = (): Promise<string[]> => (listed ??= workspace.listFiles(candidate));
  if (settings.removesTests.length > 0) {
    const isWaived = pathMatcher(settings.removesTests);
    const unchanged = (await paths()).filter(
      (path) => isWaived(path) && holdsTests(path) && !edits.some((edit) => edit.path === path),
    );
    for (const path of unchanged.slice(0, MAX_WAIVED_FILES)) files.before.push(await testFileOf(context, base, path));
  }

  const manifest = await textOf(context, base, 'package.json');
  return {
    ...known,
    edits,
    files,
    async pathsOf(role) {
      // Telling a role takes many globs, which adds up in a large repository.
      const likely = role === 'tests' ? (await paths()).filter(pathMatcher(config.tests_dir)) : await paths();
      return likely.filter((path) => !path.startsWith('../') && roleOf(path) === role);
    },
    runnerOf: (command) =>
      runnerEdits(edits, { command: command ?? suiteCommand(config), manifest, runsTests: !command }, config),
  };
}

/** `tree` with the scripts and config of the base. */
export async function withBaseRunner(
  { context: { workspace }, base }: Subject,
  tree: string,
  runner: RunnerEdit[],
): Promise<string> {
  const whole = runner.filter(({ restored }) => restored === undefined).map(({ path }) => path);
  const parts = runner.flatMap(({ path, restored }) => (restored === undefined ? [] : [[path, restored] as const]));
  return workspace.withFiles(await workspace.withPathsFrom(tree, base, whole), Object.fromEntries(parts));
}

export const pathsIn = (list: { path: string }[]): string[] => list.map(({ path }) => path);
