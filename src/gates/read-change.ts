import { readTestFile, type TestFile } from './rules/declarations.js';
import { rolesOf, type Edit, type Role } from './rules/edits.js';
import type { TestFiles } from './rules/renames.js';
import type { RunnerEdit } from './rules/runner.js';
import { languageOf } from './rules/scan.js';
import type { BaseFacts, GateContext, GateSettings } from './types.js';

export interface ReadChange {
  context: GateContext;
  base: string;
  candidate: string;
  settings: GateSettings;
  facts: BaseFacts;
  edits: Edit[];
  /** The changed files that may hold tests; on the base, also those that `removes_tests` names. */
  files: TestFiles;
  /** The candidate's paths. */
  pathsOf(role: Role): Promise<string[]>;
  /** What the change did to the scripts and config that a command reads. The default is the test command. */
  runnerOf(command?: string): RunnerEdit[];
}

export const textOf = async (context: GateContext, tree: string, path: string): Promise<string> =>
  (await readText(context, tree, path)) ?? '';

export const testFileOf = async (context: GateContext, tree: string, path: string): Promise<TestFile> =>
  readTestFile(path, await textOf(context, tree, path));

const MAX_TEXT_BYTES = 500_000;

/** Undefined for source or data that is huge or binary. Tests and manifests decide gates, so they are always read. */
export async function readText(
  { workspace, config }: GateContext,
  tree: string,
  path: string,
): Promise<string | undefined> {
  const content = (await workspace.readFile(tree, path)) ?? Buffer.alloc(0);
  if (content.length <= MAX_TEXT_BYTES && !content.includes(0)) return content.toString();
  const holdsTests = languageOf(path) && ['tests', 'inline'].includes(rolesOf(config)(path));
  return holdsTests || path.endsWith('package.json') ? content.toString() : undefined;
}
