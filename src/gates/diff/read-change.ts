// Reads the change once, for all the gates.
import { pathMatcher } from '../../platform/files/patterns.js';
import type { BaseFacts, GateContext, GateSettings } from '../context.js';
import type { GateResult } from '../proof.js';
import type { TestCase } from '../reports/test-case.js';
import { isCode } from '../syntax/languages.js';
import { readTestFile, type TestFile } from '../test-files/declarations.js';
import type { TestFiles } from '../test-files/renames.js';
import { suiteCommand } from '../trials/commands.js';
import { passesExcept, type Trial } from '../trials/trial.js';
import { rolesOf, type Edit, type Role } from './edits.js';
import { runnerEdits, viteEditsIn, type RunnerEdit } from './runner-edits.js';

/** The change from the base to the candidate, which is the commit that the gates judge. */
export interface CandidateChange {
  context: GateContext;
  base: string;
  candidate: string;
  settings: GateSettings;
  facts: BaseFacts;
  edits: Edit[];
  /** The changed files that may hold tests; on the base, also those that `removes_tests` names. */
  files: TestFiles;
  /** Lists the candidate's files that have this role. */
  pathsWithRole(role: Role): Promise<string[]>;
  /** What the change did to the scripts and config that a command reads. The default is the test command. */
  runnerEditsFor(command?: string): RunnerEdit[];
}

/** What the run of the suite on the candidate showed. */
export interface SuiteRun {
  gate: GateResult;
  trial: Trial;
  /** Tests whose failure is not held against the story, here or in a later gate. */
  excused: TestCase[];
  /** The excused tests with their reasons, as they are shown to people. */
  excuses: string[];
  warnings: string[];
  environment?: string;
  /** An excused failure may have kept other tests from running. */
  mayHaveStopped?: boolean;
  /** It fails as on the base, and no report tells the failures apart. Only single files can then show anything. */
  isRedWithoutReport?: boolean;
}

/** What a test gate is given. */
export interface TestedChange extends CandidateChange {
  suite: SuiteRun;
  /** The step whose trials still stand, since only documents have changed. */
  earlierProof?: string | null;
  /** Set while the suite is still running and only assumed to pass. It throws if the trial must not start. */
  beforeTrial?(label: string, only: string | undefined): Promise<void>;
}

const MAX_WAIVED_FILES = 200;

export async function readChange(
  known: Pick<CandidateChange, 'context' | 'base' | 'candidate' | 'settings' | 'facts'>,
): Promise<CandidateChange> {
  const { context, base, candidate, settings } = known;
  const { workspace, config } = context;
  const roleOf = rolesOf(config);
  const edits: Edit[] = [];
  for (const { path, kind } of await workspace.changes(base, candidate)) {
    const role = roleOf(path);
    // Snapshots may come in thousands, and no rule reads them.
    const isRead = role !== 'tests' || isCode(path) || path.endsWith('package.json');
    const [before, after] = await Promise.all([
      isRead && kind !== 'added' ? textOf(context, base, path) : '',
      isRead && kind !== 'deleted' ? readTextIfPlain(context, candidate, path) : '',
    ]);
    edits.push({ path, kind, role, before, after: after ?? '', isUnread: after === undefined });
  }

  const holdsTests = (path: string): boolean => ['tests', 'inline'].includes(roleOf(path));
  const withTests = edits.filter(({ path }) => holdsTests(path));
  const files = {
    before: await Promise.all(
      withTests.filter(({ kind }) => kind !== 'added').map(({ path, before }) => readTestFile(path, before)),
    ),
    after: await Promise.all(
      withTests.filter(({ kind }) => kind !== 'deleted').map(({ path, after }) => readTestFile(path, after)),
    ),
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

  const vite = await viteEditsIn(edits);
  const manifest = await textOf(context, base, 'package.json');
  return {
    ...known,
    edits,
    files,
    async pathsWithRole(role) {
      // Telling a role takes many globs, which adds up in a large repository.
      const likely = role === 'tests' ? (await paths()).filter(pathMatcher(config.tests_dir)) : await paths();
      return likely.filter((path) => !path.startsWith('../') && roleOf(path) === role);
    },
    runnerEditsFor: (command) =>
      runnerEdits(edits, { command: command ?? suiteCommand(config), manifest, runsTests: !command, vite }, config),
  };
}

/** Returns `tree` with the runner's scripts and config put back as they were on the base. */
export async function withBaseRunner(
  { context: { workspace }, base }: Pick<CandidateChange, 'context' | 'base'>,
  tree: string,
  runner: RunnerEdit[],
): Promise<string> {
  const whole = runner.filter(({ restored }) => restored === undefined).map(({ path }) => path);
  const parts = runner.flatMap(({ path, restored }) => (restored === undefined ? [] : [[path, restored] as const]));
  return workspace.withFiles(await workspace.withPathsFrom(tree, base, whole), Object.fromEntries(parts));
}

type TreeReader = Pick<GateContext, 'workspace' | 'config'>;

export const textOf = async (context: TreeReader, tree: string, path: string): Promise<string> =>
  (await readTextIfPlain(context, tree, path)) ?? '';

export const testFileOf = async (context: TreeReader, tree: string, path: string): Promise<TestFile> =>
  readTestFile(path, await textOf(context, tree, path));

export const MAX_TEXT_BYTES = 500_000;

/**
 * Returns undefined for source or data that is huge or binary. Tests and package.json decide gates, so they are always
 * read.
 */
async function readTextIfPlain(
  { workspace, config }: TreeReader,
  tree: string,
  path: string,
): Promise<string | undefined> {
  const content = (await workspace.readFile(tree, path)) ?? Buffer.alloc(0);
  if (content.length <= MAX_TEXT_BYTES && !content.includes(0)) return content.toString();
  const holdsTests = isCode(path) && ['tests', 'inline'].includes(rolesOf(config)(path));
  return holdsTests || path.endsWith('package.json') ? content.toString() : undefined;
}

/** Whether the suite passes, or fails only in tests that are excused. The later gates need that. */
export const hasNoNewFailure = ({ gate, trial, excused }: SuiteRun): boolean =>
  gate.status !== 'red' && passesExcept(trial, excused);

/** The summary for a gate that asks what fails when something is undone. That means nothing while the suite fails as it is. */
export const whyNotTried = ({ gate }: SuiteRun): string =>
  `Not tried, because the suite is red${gate.status === 'red' ? '' : ' on the base too. Set test_report to get this proof'}.`;
