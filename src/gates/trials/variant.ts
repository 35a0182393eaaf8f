import { digestOf } from '../../platform/text.js';
import type { TestedChange } from '../diff/read-change.js';
import { among, withStatus } from '../reports/test-case.js';
import { commitOf } from '../trees/clone.js';
import { splitBuild, usesNpx } from './build-step.js';
import { recordedIn } from './earlier-proof.js';
import { renamed, tryFile, trySuite } from './run-trial.js';
import { passesExcept, type Trial } from './trial.js';

/** A run of the tests on an altered copy of the code, such as the base with the new tests. */
export interface Variant {
  /** Any text that tells this tree from the others that the same change gives. The job's label is made from it. */
  name: string;
  tree: () => Promise<string>;
  note: string;
  /** Runs this file alone, in place of the suite. */
  only?: string;
  /** What an honest change gives, by default a pass. Any other result is confirmed with a build of its own. */
  expects?: 'failure' | 'either';
  /** Other code than the candidate's may need the build where the candidate does not. */
  hasOwnBuild?: boolean;
  afresh?: boolean;
  timeoutMs?: number;
}

/**
 * How a test file gets what the project's build makes. It may need `none` of it. Or one build of the code without the
 * changed tests is `shared` by the trials of that code. Or the trial makes a `fresh` one. These three start the runner
 * without `npx`. With its `own` build, a trial runs the whole command as it is written.
 */
type Build = 'none' | 'shared' | 'fresh' | 'own';

const SLOWDOWN = 10;
const MIN_TIMEOUT_MS = 120_000;

async function run(
  change: TestedChange,
  { name, tree, only, expects, hasOwnBuild, ...options }: Variant,
  build: Build,
): Promise<Trial> {
  const { context, base, candidate, suite, edits, earlierProof } = change;
  // The next candidate is another commit, and has to find this trial by its label.
  const labelOf = (...parts: string[]): string =>
    `${/^[a-z-]*/.exec(name)![0]}-${digestOf([name.replaceAll(candidate, 'candidate'), ...parts].join(' ')).slice(0, 10)}`;
  const label = labelOf(only ?? '', ...(build === 'own' ? [] : [build]));
  const earlier = earlierProof && (await recordedIn<Trial>(earlierProof, label));
  // The budget may have cut a trial short, so one that timed out is run again.
  if (earlier && earlier.fault !== 'timeout')
    return renamed(context, await context.step.once(label, async () => ({ ...earlier, isEarlier: true })));

  await change.beforeTrial?.(label, only);
  const commit = await commitOf(context, labelOf(), base, tree);
  // Tests on code that they were not written for may never end.
  const limit = suite.trial.ms > 0 ? Math.max(MIN_TIMEOUT_MS, SLOWDOWN * suite.trial.ms) : Infinity;
  const all = { ...options, label, commit, timeoutMs: Math.min(limit, options.timeoutMs ?? Infinity) };
  if (only === undefined) return trySuite(context, all);
  if (build !== 'shared')
    return tryFile(context, only, { ...all, skipsBuild: build === 'none', skipsNpx: build !== 'own' });
  const tests = edits.flatMap(({ path, role }) => (role === 'tests' ? path : []));
  const builtFrom = await commitOf(context, labelOf('inputs'), base, () =>
    context.workspace.withoutPaths(commit, tests),
  );
  return tryFile(context, only, { ...all, skipsBuild: true, skipsNpx: true, builtFrom });
}

/** Each clone has to show for itself that a file passes in it. */
const alone = ({ context: { workspace } }: TestedChange, commit: string, path: string): Variant => ({
  name: `alone ${commit}${workspace.cloneNumber > 1 ? ` in clone ${workspace.cloneNumber}` : ''}`,
  tree: () => workspace.treeOf(commit),
  note: `Running ${path} alone`,
  only: path,
});

/** The least build with which the file passes on the candidate. */
async function buildFor(change: TestedChange, path: string | undefined): Promise<Build> {
  const { candidate, context, edits, suite } = change;
  const command = context.config.test_selection_command ?? '';
  const isGone = edits.some((edit) => edit.path === path && edit.kind === 'deleted');
  const hasBuild = splitBuild(command) !== undefined;
  if (path === undefined || isGone || !(hasBuild ? suite.trial.hasCleanBuild : usesNpx(command))) return 'own';
  const builds: Build[] = hasBuild ? ['none', 'shared'] : ['none'];
  for (const build of builds) {
    const { passed, tests } = await run(change, alone(change, candidate, path), build);
    // A test may skip itself when the build's output is missing, which only a report shows.
    const skips = among(withStatus(tests, 'skipped'), withStatus(suite.trial.tests, 'passed')).length > 0;
    if (passed && !skips && (tests ? tests.length > 0 : build === builds.at(-1))) return build;
  }
  return 'own';
}

export async function tryVariant(change: TestedChange, variant: Variant): Promise<Trial> {
  const build = await buildFor(change, variant.only);
  const command = change.context.config.test_selection_command ?? '';
  if (variant.hasOwnBuild) return run(change, variant, build !== 'own' && usesNpx(command) ? 'fresh' : 'own');
  const trial = await run(change, variant, build);
  const isExpected = trial.passed === (variant.expects !== 'failure');
  if (build === 'own' || variant.expects === 'either' || isExpected) return trial;
  return run(change, variant, 'own');
}

export const tryAlone = (change: TestedChange, commit: string, path: string): Promise<Trial> =>
  tryVariant(change, alone(change, commit, path));

export const passesAlone = async (change: TestedChange, commit: string, path: string): Promise<boolean> =>
  passesExcept(await tryAlone(change, commit, path), change.suite.excused);
