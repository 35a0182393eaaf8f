import { pathsOf } from '../../platform/git/change.js';
import type { Config } from '../../project/config/schema.js';
import { changesSource, isRunnable, type Edit } from '../diff/edits.js';
import { hasNoNewFailure, testFileOf, whyNotTried, type TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import { GET_REPORT, type Findings, type GateOutlook, type TestGate } from '../gate.js';
import type { Catch } from '../mutants/judge.js';
import { MAX_MUTANTS, filesForMutants, mutantsOf, tryMutants } from '../mutants/run.js';
import type { CriterionProof, TestResult } from '../proof.js';
import { among, except, testId, withStatus } from '../reports/test-case.js';
import { clonesFor, isIsolated } from '../trials/more-clones.js';
import { repeatNewTests } from '../trials/repeats.js';
import { cannotFail } from './cannot-fail.js';
import { awaitsMutant, withCatches, type Tried } from './catches.js';
import { failsBefore, judgeCriteria, type FileProof, type NamedProof } from './criteria.js';
import { resultsOn, type FileResult, type Target } from './file-results.js';
import { followNamedTests, resultBefore, testsIn } from './named-tests.js';
import { INLINE, ONLY_ALONE, prepareTarget } from './passes-after.js';
import { typeAssertionsFailing } from './type-proof.js';

interface BeforeFindings extends Findings {
  warnings: string[];
  /** What the criteria were judged by. Absent if the suite is red, so that nothing was tried. */
  trials?: { files: Tried[]; named: NamedProof[] };
}

export const failsBeforeGate: TestGate<BeforeFindings> = {
  kind: 'test',
  name: 'fails-before',
  rule: 'the tests cited for each criterion pass with the change and fail without it',
  needsOutput: 'tests',
  inBuilds: true,
  looksAhead: true,
  outlook,

  async judge(change) {
    const { suite, context } = change;
    const canTry = hasNoNewFailure(suite) || (suite.isRedWithoutReport && context.config.test_selection_command);
    return canTry ? judgeFailsBefore(change) : notTried(change, whyNotTried(suite));
  },

  async followUp(change, judged, budget) {
    const { files, named } = judged.trials ?? { files: [], named: [] };
    const alone = files.flatMap(({ target, typeLines }) =>
      target?.alone && !typeLines?.length ? target.file.path : [],
    );
    const [cited, all] = [filesForMutants(change, alone), judged.trials ? await mutantsOf(change) : []];
    const clones = await clonesFor(change, cited, Math.min(all.length, MAX_MUTANTS));
    // These files have passed alone, in each clone, and once more where the clones had to show that they do not collide.
    const inClones = isIsolated(change.context.config) ? 2 : 3;
    const passes = (path: string): number =>
      !alone.includes(path) ? 0 : cited.includes(path) && clones.length > 1 ? inClones : 1;
    const found = await repeatNewTests(change, judged, budget, passes);
    if (found.gate.status === 'red' || !found.trials) return found;
    const needsNames = (catches: Catch[]): boolean => {
      const credited = withCatches(change, files, named, catches);
      return [...credited.named, ...(named.length > 0 ? [] : credited.files.map(({ proof }) => proof))].some(
        awaitsMutant,
      );
    };
    const { mutants, catches = [] } = (await tryMutants(change, budget, { all, cited, clones, needsNames })) ?? {};
    const credited = withCatches(change, files, named, catches);
    return { ...found, ...conclude(change, credited.files, credited.named), mutants };
  },
};

const GET_SELECTION = 'Set test_selection_command to a command that runs one test file, given as {file}.';

function outlook({ test_report, inline_tests }: Config, canRunOneFile: boolean): GateOutlook {
  const partial = (message: string, next: string): GateOutlook => ({ status: 'partial', message, next });
  if (!test_report && !canRunOneFile)
    return partial('Only the whole suite is seen to fail without the change.', `${GET_REPORT} ${GET_SELECTION}`);
  if (!test_report) return partial('A test that fails is not told from one that does not load.', GET_REPORT);
  if (inline_tests.length > 0)
    return partial('Inline tests cannot be run without the change.', 'Tests in files of their own get this proof.');
  const message = "Each criterion's tests fail without the change and pass with it.";
  return { status: 'full', message, next: canRunOneFile ? undefined : `This takes whole suites. ${GET_SELECTION}` };
}

const NOTE = 'Running the new tests without the rest of the change';
const MAX_LISTED_TESTS = 200;

function notTried({ settings }: TestedChange, why: string): BeforeFindings {
  const criteria = settings.covers.map(({ criterion, files = [], untestable }): CriterionProof => {
    const tests = files.map((file) => ({ file, before: 'not run' as const, after: 'not run' as const }));
    return {
      criterion,
      tests,
      ...(files.length > 0 ? { status: 'unproven', note: why } : { status: 'untestable', note: untestable }),
    };
  });
  return { gate: gateResult('fails-before', 'unproven', why), criteria, warnings: [], newlyPassing: [] };
}

async function judgeFailsBefore(change: TestedChange): Promise<BeforeFindings> {
  const { settings, edits, files } = change;
  const cited = [...new Set(settings.covers.flatMap((cover) => cover.files ?? []))];
  const tried = await proveFiles(change, cited);
  const source = changesSource(edits);
  // A test that nobody cited may still fail without the change.
  if (source && !settings.noFailingTest && !tried.some(({ proof }) => failsBefore(proof))) {
    const inlineTitles = (side: 'before' | 'after', path: string): string =>
      JSON.stringify(
        files[side].find((file) => file.path === path)?.tests.map(({ body, literals }) => [body, literals]) ?? [],
      );
    for (const { path } of edits.filter(({ role, kind }) => role === 'inline' && kind !== 'deleted')) {
      const proof: FileProof = { file: path, before: 'not run', after: 'passed', obstacle: INLINE };
      const file = files.after.find((one) => one.path === path);
      if (!cited.includes(path) && inlineTitles('before', path) !== inlineTitles('after', path))
        tried.push({ proof, file });
    }
    const uncited = testsToTry(change).filter((path) => !tried.some(({ proof }) => proof.file === path));
    tried.push(
      ...(await proveFiles(change, uncited)).filter(({ proof }) => failsBefore(proof) || proof.obstacle === ONLY_ALONE),
    );
  }
  const named = settings.covers.flatMap((cover) => followNamedTests(change, cover, tried));
  return {
    ...conclude(change, tried, named),
    typeAssertions: tried.flatMap(({ proof, typeLines = [] }) => typeLines.map((line) => `${proof.file}:${line}`)),
  };
}

/**
 * Returns the changed test files. A suite may also be a plain script, or a table of fixtures, which only a run of the
 * whole suite can try. One such file is then enough to cause that run.
 */
function testsToTry({ settings, files, edits }: TestedChange): string[] {
  const runnable = pathsOf(files.after.filter(isRunnable));
  if (runnable.length > 0 || settings.covers.length > 0) return runnable;
  return pathsOf(edits.filter(({ role, kind }) => role === 'tests' && kind !== 'deleted')).slice(0, 1);
}

function conclude(change: TestedChange, tried: Tried[], named: NamedProof[]): BeforeFindings {
  const { settings, edits } = change;
  const { warnings, ...judged } = judgeCriteria({
    ...settings,
    files: tried.map(({ proof }) => proof),
    named,
    hasReport: change.suite.trial.tests !== undefined,
    changesSource: changesSource(edits),
    changesTests: edits.some(({ role }) => role === 'tests'),
  });
  return {
    ...judged,
    warnings: [...tried.flatMap(warningsOn), ...warnings],
    newlyPassing: tried.flatMap((one) => newlyPassingIn(change, one)).slice(0, MAX_LISTED_TESTS),
    trials: { files: tried, named },
  };
}

function newlyPassingIn(change: TestedChange, { proof, file, result, catchers = [] }: Tried): TestResult[] {
  const { fault, obstacle, ...whole } = proof;
  if (!failsBefore(proof)) return [];
  const isKnown = file && proof.before !== 'failed a check' && (result?.report || proof.before !== 'failed');
  const tests = (isKnown ? withStatus(testsIn(change, file), 'passed') : []).flatMap((test): TestResult[] => {
    const before = resultBefore(change, file!, test, result);
    const caught = before !== 'failed' && among([test], catchers).length > 0;
    const name = testId({ ...test, file: undefined });
    return before === 'passed'
      ? []
      : [{ file: proof.file, test: name, before, after: 'passed', ...(caught && { catches_mutant: true }) }];
  });
  return tests.length > 0 ? tests : [whole];
}

function warningsOn({ warning, proof: { file, fault, before } }: Tried): string[] {
  const types = before === 'failed a check' && `${file} proves types alone, and nothing that the code does.`;
  return [warning ?? (fault && `${file} ${fault}.`), types].flatMap((one) => one || []);
}

async function proveFiles(change: TestedChange, paths: string[]): Promise<Tried[]> {
  const tried: Tried[] = [];
  for (const path of paths) {
    const prepared = await prepareTarget(change, path);
    const inline =
      prepared.proof.obstacle === INLINE ? await testFileOf(change.context, change.candidate, path) : undefined;
    tried.push({ ...prepared, file: prepared.target?.file ?? inline });
  }
  const results = await tryWithoutChange(
    change,
    tried.flatMap(({ target }) => target ?? []),
  );
  for (const one of tried) {
    const { proof, target } = one;
    const found = target && results.get(target);
    if (!found) continue;
    proof.before = found.result;
    one.result = await withReport(change, target, found);
    const mayBeTypes = found.result === 'passed' && changesSource(change.edits);
    one.typeLines = mayBeTypes ? await typeAssertionsFailing(change, proof.file, () => withoutChange(change)) : [];
    if (one.typeLines.length > 0) proof.before = 'failed a check';
    else if (await cannotFail(change, target, found)) proof.fault = 'cannot fail: it passes whatever the code returns';
  }
  return tried;
}

/**
 * Builds a tree of the base with the candidate's tests, and with the manifests and runner config that those tests may
 * need.
 */
async function withoutChange(change: TestedChange, withManifests = true): Promise<string> {
  const { context, base, candidate, edits } = change;
  const kept = edits.filter(({ role }) => role === 'tests' || (withManifests && role === 'manifest'));
  const runner = withManifests ? change.runnerEditsFor() : [];
  return context.workspace.withPathsFrom(base, candidate, [...new Set(pathsOf([...kept, ...runner]))]);
}

async function tryWithoutChange(change: TestedChange, targets: Target[]): Promise<Map<Target, FileResult>> {
  const { edits } = change;
  const results = await resultsOn(change, { name: 'before', tree: () => withoutChange(change), note: NOTE }, targets);
  if (!edits.some(({ role }) => role === 'manifest')) return results;
  // The manifests may be the change that matters, as when a newer dependency fixes a bug. Or a newer dependency may
  // break the old source, which says nothing about a test that passes on the base as it is.
  const isUpgrade = edits.some((edit) => edit.role === 'manifest' && losesLine(edit));
  const doubtful = targets.filter((target) => isUpgrade || results.get(target)?.result === 'passed');
  const variant = { name: 'before manifests', tree: () => withoutChange(change, false), note: NOTE };
  for (const [target, found] of await resultsOn(change, variant, doubtful)) {
    const first = results.get(target)!;
    if (first.result !== 'passed') results.set(target, withoutPassing(first, found));
    else if (found.result === 'failed' || !edits.some(({ role }) => role === 'source')) results.set(target, found);
  }
  return results;
}

/** A dependency that is only added leaves every line, though perhaps with a comma. */
function losesLine({ before, after }: Edit): boolean {
  const linesOf = (text: string): string[] => text.split('\n').map((line) => line.trim().replace(/,$/, ''));
  const now = new Set(['', ...linesOf(after)]);
  return linesOf(before).some((line) => !now.has(line));
}

/** What passes with the base's manifests has not failed without the change. */
function withoutPassing(failed: FileResult, onBase: FileResult): FileResult {
  if (onBase.result === 'passed') return onBase;
  const passing = withStatus(onBase.report, 'passed');
  return { ...failed, report: failed.report && [...passing, ...except(failed.report, passing)] };
}

/** A failing file's single tests are told apart by a report. If its own run writes none, one run of the suite does. */
async function withReport(change: TestedChange, target: Target, found: FileResult): Promise<FileResult> {
  const { covers } = change.settings;
  const isWanted =
    covers.length === 0 || covers.some(({ files, tests }) => tests?.length && files?.includes(target.file.path));
  if (!isWanted || found.result !== 'failed' || found.report || !change.suite.trial.tests) return found;
  const inSuite = { ...target, alone: false };
  return { ...found, report: (await tryWithoutChange(change, [inSuite])).get(inSuite)?.report };
}
