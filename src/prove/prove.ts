// Runs the gates on a range of commits, in a temporary clone, with no story and no engine.
import { realpath } from 'node:fs/promises';
import { baseFacts } from '../gates/baseline/baseline.js';
import { findForeignImport } from '../gates/baseline/foreign-imports.js';
import type { GateContext } from '../gates/context.js';
import { rolesOf } from '../gates/diff/edits.js';
import { GATES } from '../gates/index.js';
import { redGates, type TestResult } from '../gates/proof.js';
import { among, testId, withStatus } from '../gates/reports/test-case.js';
import { runGates } from '../gates/run.js';
import { trySuite } from '../gates/trials/run-trial.js';
import { UserError } from '../platform/errors.js';
import { pathsOf } from '../platform/git/change.js';
import { findTop, missingTools, uncommittedPaths } from '../platform/git/repository/repository.js';
import type { Project } from '../platform/git/types.js';
import type { Env } from '../platform/processes/variables.js';
import { checkSandbox } from '../platform/sandbox/check.js';
import { hasSandbox } from '../platform/sandbox/settings.js';
import { listPaths, plural } from '../platform/text.js';
import { configSchema } from '../project/config/schema.js';
import { CONFIG_FILES } from '../project/find.js';
import { inTemporaryClone } from '../setup/doctor/temporary-clone.js';
import { COMMIT_A_CONFIG, projectAt, proposalAt, settleProposal } from './config.js';
import { plainLine } from './plain-line.js';
import { TRAILER, commitNamed, defaultBranch, newestCopyOf, resolveRange, type Range } from './range.js';
import { resultOf, type ProveResult } from './result.js';

/** The gates on a commit are about a story's scope and hooks, which a plain branch does not have. */
const GATE_NAMES = GATES.filter(({ kind }) => kind === 'test').map(({ name }) => name);
/** Settings of tools and of CI, which no test is expected to cover. */
const DOT_PATH = /(^|\/)\.[^./]/;

export interface ProveRequest {
  cwd: string;
  /** As the person wrote it. The default is the current branch against its base. */
  range?: string;
  isStrict: boolean;
  env: Env;
  signal: AbortSignal;
  /** Tells the person what is going on. */
  note(text: string): void;
}

async function defaultBase(top: string, cwd: string): Promise<string> {
  const trunk = await newestCopyOf(top, await defaultBranch(top));
  const { config } = await projectAt(top, cwd, await commitNamed(top, trunk));
  return config?.base_branch ? newestCopyOf(top, config.base_branch) : trunk;
}

async function uncommittedWarning(top: string, { head }: Range): Promise<string[]> {
  const isCheckedOut = (await commitNamed(top, 'HEAD').catch(() => undefined)) === head;
  const paths = isCheckedOut ? await uncommittedPaths(top) : [];
  return paths.length > 0 ? [`Uncommitted changes are not included: ${listPaths(paths)}.`] : [];
}

/** The gates try only the test files that changed. A branch may also fix a test that was failing on the base. */
async function fixedTests(context: GateContext, { base, head }: Range): Promise<TestResult[]> {
  const { failing } = await baseFacts(context, base);
  if (failing.length === 0) return [];
  const note = "Checking which of the base's failing tests pass now";
  const { tests } = await trySuite(context, { label: 'fixed-tests', commit: head, note });
  return among(withStatus(tests, 'passed'), failing).map((test) => ({
    file: test.file ?? '',
    test: testId({ ...test, file: undefined }),
    before: 'failed',
    after: 'passed',
  }));
}

async function judge(context: GateContext, range: Range, isStrict: boolean): Promise<ProveResult> {
  const { base, head, removesTests } = range;
  const { workspace, config } = context;
  const foreign = await findForeignImport(context, base);
  if (foreign) throw new UserError(plainLine(foreign), { next: COMMIT_A_CONFIG });

  // The gates are lenient even with --strict, because a red gate would keep the mutants from being tried.
  const proof = await runGates(
    context,
    { base, candidate: head },
    {
      gates: GATE_NAMES,
      covers: [],
      removesTests,
      waiverName: `a ${TRAILER} trailer`,
      isLenient: true,
      allowRed: true,
    },
  );
  if (proof.environment) {
    const evidence = (redGates(proof)[0]?.evidence ?? []).map((line) => `  | ${plainLine(line)}`);
    const hint = hasSandbox(config) ? 'It ran in a sandbox, in a clean clone' : 'It ran in a clean clone';
    throw new UserError([`Nothing could be proven. ${plainLine(proof.environment)}`, ...evidence].join('\n'), {
      next: `${hint}, which has only what is committed. ${COMMIT_A_CONFIG}`,
    });
  }

  const changed = pathsOf(await workspace.changes(base, head));
  const roleOf = rolesOf(config);
  const configs = changed.filter((path) => CONFIG_FILES.some((name) => name === path));
  // A failing test may have been fixed by an edit to the tests, which says nothing about the source.
  const mayFixTests =
    !proof.newlyPassing?.length && !changed.some((path) => ['tests', 'inline'].includes(roleOf(path)));
  return resultOf(proof, {
    range,
    isStrict,
    changesSource: changed.some((path) => ['source', 'inline'].includes(roleOf(path)) && !DOT_PATH.test(path)),
    fixedTests: mayFixTests ? await fixedTests(context, range) : [],
    warnings: [
      ...(await uncommittedWarning(context.project.top, range)),
      ...configs.map((path) => `The branch changes ${path}. That change was not used to judge it.`),
    ],
  });
}

export async function proveRange(request: ProveRequest): Promise<{ project: Project; result: ProveResult }> {
  const { env, signal, note } = request;
  const cwd = await realpath(request.cwd);
  const top = await findTop(cwd);
  const range = await resolveRange(top, request.range ?? (await defaultBase(top, cwd)));
  note(`Judging ${range.name}: ${plural(range.commits, 'commit')} since ${range.base.slice(0, 7)}`);

  const { project, config: committed } = await projectAt(top, cwd, range.baseTip);
  const proposal = committed ? undefined : await proposalAt(project, range.baseTip);
  if (proposal) note(`The base has no ${CONFIG_FILES[0]}, so the commands for ${proposal.starter} are used`);
  const config = committed ?? configSchema.parse(proposal?.settings);
  const missing = await missingTools(top, range.head, env);
  if (missing.length > 0) throw new UserError(missing.join('\n'));
  await checkSandbox(config, env, top, { say: note }).catch((error: unknown) => {
    throw error instanceof UserError
      ? new UserError(error.message, { next: `${error.next} ${COMMIT_A_CONFIG}` })
      : error;
  });

  const result = await inTemporaryClone({ project, config, env, signal, note }, async (context) => {
    await context.workspace.ensure(range.base);
    await context.workspace.fetch(range.head);
    const settled = proposal ? await settleProposal(context, range.base, proposal) : config;
    return judge({ ...context, config: settled }, range, request.isStrict);
  });
  return { project, result };
}
