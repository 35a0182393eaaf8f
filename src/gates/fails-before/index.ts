import { pathsOf } from '../../platform/git/change.js';
import type { Config } from '../../project/config/schema.js';
import { changesSource, isRunnable } from '../diff/edits.js';
import { hasNoNewFailure, textOf, whyNotTried, type TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import { GET_REPORT, type Findings, type GateOutlook, type TestGate } from '../gate.js';
import type { CriterionProof } from '../proof.js';
import { importsOf } from '../test-files/imports.js';
import { isInert } from '../test-files/inert.js';
import { repeatNewTests } from '../trials/repeats.js';
import { failsBefore, judgeCriteria, type FileProof } from './criteria.js';
import { resultsOn, type FileResult, type Target } from './file-results.js';
import { expectsNoError, hollow, type Filling } from './hollow.js';
import { findUnnoticedHunks } from './hunks.js';
import { INLINE, prepareTarget } from './passes-after.js';
import { typeAssertionsFailing } from './type-proof.js';

interface BeforeFindings extends Findings {
  warnings: string[];
  /** The test files that fail when they are run without the change. */
  failingFiles: Target[];
}

export const failsBeforeGate: TestGate<BeforeFindings> = {
  kind: 'test',
  name: 'fails-before',
  rule: 'the tests cited for each criterion pass with the change and fail without it',
  needsOutput: 'tests',
  outlook,

  judge: async (change) =>
    hasNoNewFailure(change.suite) ? judgeFailsBefore(change) : notTried(change, whyNotTried(change.suite)),

  async followUp(change, judged, budget) {
    const found = await repeatNewTests(change, judged, budget);
    if (found.gate.status === 'red' || found.failingFiles.length === 0) return found;
    const unnoticed = await findUnnoticedHunks(change, budget, found.failingFiles);
    return { ...found, warnings: [...found.warnings, ...unnoticed] };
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
const FILLINGS: Filling[] = ['nothing', 'junk'];

function notTried({ settings }: TestedChange, why: string): BeforeFindings {
  const criteria = settings.covers.map(({ criterion, files = [], untestable }): CriterionProof => {
    const tests = files.map((file) => ({ file, before: 'not run' as const, after: 'not run' as const }));
    return {
      criterion,
      tests,
      ...(files.length > 0 ? { status: 'unproven', note: why } : { status: 'untestable', note: untestable }),
    };
  });
  return { gate: gateResult('fails-before', 'unproven', why), criteria, warnings: [], failingFiles: [] };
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
      if (!cited.includes(path) && inlineTitles('before', path) !== inlineTitles('after', path)) tried.push({ proof });
    }
    const uncited = pathsOf(files.after.filter(isRunnable)).filter(
      (path) => !tried.some(({ proof }) => proof.file === path),
    );
    tried.push(...(await proveFiles(change, uncited)).filter(({ proof }) => failsBefore(proof)));
  }
  const facts = {
    covers: settings.covers,
    files: tried.map(({ proof }) => proof),
    changesSource: source,
    changesTests: edits.some(({ role }) => role === 'tests'),
    opensSource: settings.opensSource,
    needsFailingTest: settings.needsFailingTest,
    noFailingTest: settings.noFailingTest,
  };
  return {
    ...judgeCriteria(facts),
    warnings: tried.flatMap(warningsOn),
    failingFiles: tried.flatMap(({ proof, target, typeLines }) =>
      target && failsBefore(proof) && !typeLines?.length ? [target] : [],
    ),
    typeAssertions: tried.flatMap(({ proof, typeLines = [] }) => typeLines.map((line) => `${proof.file}:${line}`)),
  };
}

type Tried = Awaited<ReturnType<typeof prepareTarget>> & { typeLines?: number[] };

function warningsOn({ warning, proof: { file, fault, before } }: Tried): string[] {
  const types = before === 'failed a check' && `${file} proves types alone, and nothing that the code does.`;
  return [warning ?? (fault && `${file} ${fault}.`), types].flatMap((one) => one || []);
}

async function proveFiles(change: TestedChange, paths: string[]): Promise<Tried[]> {
  const tried: Tried[] = [];
  for (const path of paths) tried.push(await prepareTarget(change, path));
  const results = await tryWithoutChange(
    change,
    tried.flatMap(({ target }) => target ?? []),
  );
  for (const one of tried) {
    const { proof, target } = one;
    const found = target && results.get(target);
    if (!found) continue;
    proof.before = found.result;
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
  // The manifests may be the change that matters, as when a newer dependency fixes a bug.
  const passing = targets.filter((target) => results.get(target)?.result === 'passed');
  const variant = { name: 'before manifests', tree: () => withoutChange(change, false), note: NOTE };
  for (const [target, found] of await resultsOn(change, variant, passing)) {
    if (found.result === 'failed' || !edits.some(({ role }) => role === 'source')) results.set(target, found);
  }
  return results;
}

/**
 * Whether a changed test file also passes on code that does nothing. This is asked only if it was not seen to fail by
 * an assertion.
 */
async function cannotFail(change: TestedChange, target: Target, { result, isShallow }: FileResult): Promise<boolean> {
  const { context, candidate, edits, files } = change;
  const { path, text, tests } = target.file;
  const isChanged = files.after.some((file) => file.path === path);
  if (!isChanged || !isRunnable(target.file) || (result !== 'passed' && !isShallow)) return false;
  const old = new Set(files.before.flatMap((file) => file.tests.map(({ title, body }) => title + body)));
  const written = tests.filter(({ title, body }) => !old.has(title + body));
  if (written.length > 0 && written.every((test) => isInert(target.file, test))) return true;
  if (expectsNoError(text)) return false;

  // A file that failed gets the names that it missed. One that passed loses the behaviour of all that it imports.
  const models =
    result === 'passed'
      ? await Promise.all(
          importsOf(path, text, await change.pathsWithRole('source')).map(async (used) => ({
            path: used,
            before: '',
            after: await textOf(context, candidate, used),
          })),
        )
      : edits.filter(({ role, kind }) => role === 'source' && kind !== 'deleted');
  for (const filling of FILLINGS) {
    const standIns = models.flatMap(({ path: used, before, after }) => {
      const standIn = hollow(used, after, before, filling);
      return standIn === undefined ? [] : [[used, standIn] as const];
    });
    if (standIns.length === 0) return false;
    const tree = async (): Promise<string> =>
      context.workspace.withFiles(
        result === 'passed' ? candidate : await withoutChange(change),
        Object.fromEntries(standIns),
      );
    const name = `hollow ${filling} ${result === 'passed' ? path : ''}`;
    const found = await resultsOn(change, { name, tree, note: 'Checking that the new tests can fail' }, [target]);
    if (found.get(target)?.result !== 'passed') return false;
  }
  return true;
}
