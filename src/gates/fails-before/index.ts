import { pathsOf } from '../../platform/git/change.js';
import { changesSource, isRunnable } from '../diff/edits.js';
import { textOf, type TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import type { CriterionProof, GateResult } from '../proof.js';
import { importsOf } from '../test-files/imports.js';
import { isInert } from '../test-files/inert.js';
import { failsBefore, judgeCriteria, type FileProof } from './criteria.js';
import { resultsOn, type FileResult, type Target } from './file-results.js';
import { expectsNoError, hollow, type Filling } from './hollow.js';
import { INLINE, prepareTarget } from './passes-after.js';
import { typeAssertionsFailing } from './type-proof.js';

export interface BeforeFindings {
  gate: GateResult;
  criteria: CriterionProof[];
  warnings: string[];
  /** The files that fail when run without the change. */
  failingFiles: Target[];
  /** Each `path:line` whose type assertion fails without the change. */
  typeAssertions?: string[];
}

const NOTE = 'Running the new tests without the rest of the change';
const FILLINGS: Filling[] = ['nothing', 'junk'];

/** What is said when the suite gives the trials nothing to stand on. */
export function notTried({ settings }: TestedChange, why: string): BeforeFindings {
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

export async function judgeFailsBefore(change: TestedChange): Promise<BeforeFindings> {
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

/** The base with the candidate's tests, and with the manifests and runner config that those may need. */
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
  // The manifests may be the change that matters, as when a newer dependency mends a bug.
  const passing = targets.filter((target) => results.get(target)?.result === 'passed');
  const variant = { name: 'before manifests', tree: () => withoutChange(change, false), note: NOTE };
  for (const [target, found] of await resultsOn(change, variant, passing)) {
    if (found.result === 'failed' || !edits.some(({ role }) => role === 'source')) results.set(target, found);
  }
  return results;
}

/** For a changed file that was not seen to fail by an assertion: whether it also passes on code that does nothing. */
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
