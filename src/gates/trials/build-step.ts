// `test_selection_command` often begins with the project's build, which takes longer than the test itself.
import { cleanPattern } from '../../platform/files/patterns.js';
import type { JobSpec } from '../../platform/jobs/job.js';
import type { GateContext } from '../context.js';
import { checkOut } from '../trees/clone.js';
import { isCache } from '../trees/setup-output.js';
import { readSetup, writeSetup } from '../trees/setup-state.js';
import { shellJob, trialOf } from './shell-job.js';
import type { Trial } from './trial.js';

const FIRST_STEP = /^([\w./-]+(?: +[\w./:=@-]+)*) +&& +(.+)$/s;
const BUILDS = /\b(build|compile|tsc|make)\b/;
/** Such a step acts on the shell, or on what lies outside the tree. */
const HAS_OTHER_EFFECT = /^(cd|export|source|set|\.) |\binstall\b/;

/** Undefined unless the command plainly begins with a build. */
export function splitBuild(command = ''): { build: string; test: string } | undefined {
  const [, build = '', test = ''] = FIRST_STEP.exec(command) ?? [];
  return BUILDS.test(build) && !HAS_OTHER_EFFECT.test(build) ? { build, test } : undefined;
}

/** `npx` takes longer to start than many a test file takes to run. It is still used for what is not installed here. */
export const WITHOUT_NPX =
  'npx() { if [ -x "node_modules/.bin/$1" ]; then PATH="$PWD/node_modules/.bin:$PATH" "$@"; else command npx "$@"; fi; }; ';

export const usesNpx = (command: string): boolean => /(^|\s)npx /.test(command);

/** Without these words in its output, a build that fails could pass for a test that fails. */
export function namingFailedBuild(command: string): string {
  const steps = splitBuild(command);
  return steps ? `{ ${steps.build} || (code=$?; echo '[build failed]'; exit $code); } && ${steps.test}` : command;
}

/** Builds the commit `inputs` in the clone, unless the output of that is still there. */
export function buildInClone(context: GateContext, label: string, inputs: string): Promise<Trial> {
  const { step, workspace, config } = context;
  return step.once(`${label}.build`, async () => {
    const tree = await workspace.treeOf(inputs);
    const { lastBuild } = await readSetup(context, 'clone');
    if (lastBuild?.tree === tree) return { passed: true, outcome: 'passed', tail: [], ms: lastBuild.ms };
    const prepare = async (): Promise<JobSpec> => {
      await checkOut(context, inputs);
      return shellJob(context, 'clone', splitBuild(config.test_selection_command)!.build);
    };
    const trial = await trialOf(await step.job(`${label}.build`, prepare));
    if (!trial.passed) return { ...trial, lacks: 'module' as const };
    const paths = (await workspace.untrackedInClone()).map(cleanPattern).filter((path) => !isCache(path));
    await writeSetup(context, 'clone', {
      ...(await readSetup(context, 'clone')),
      lastBuild: { tree, paths, ms: trial.ms },
    });
    return trial;
  });
}
