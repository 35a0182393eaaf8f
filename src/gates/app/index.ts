import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { remove } from '../../platform/files/folders.js';
import { isPlainFileIn } from '../../platform/files/links.js';
import type { JobSpec } from '../../platform/jobs/job.js';
import { packagePath } from '../../platform/package.js';
import { withSandboxAccess } from '../../platform/sandbox/job.js';
import { filesOfProgram } from '../../platform/sandbox/programs.js';
import {
  commandsBeforeApp,
  kindOf,
  nameOf,
  type App,
  type AppCheck,
  type CheckKind,
} from '../../project/app-checks.js';
import type { GateContext } from '../context.js';
import { checkOut, cloneLabel, setUpClone } from '../trees/clone.js';
import { enclosureFor } from '../trees/sandbox.js';
import { shellJob, trialOf } from '../trials/shell-job.js';
import { describeTrial, type Trial } from '../trials/trial.js';
import { GET_BROWSER, findBrowser, needsLocalBrowser } from './find-browser.js';
import { RESULTS_FILE, type AppInput, type CheckOutcome, type ChecksInput } from './job-files.js';

// The app runs inside the job that needs it, so the job's supervisor stops it whatever happens.

const describeWithOutput = (subject: string, trial: Trial): string =>
  [describeTrial(subject, trial), ...trial.tail].join('\n');

/** The app can write to this folder too, so only plain files inside it are accepted, and no links. */
async function readOutcomes(folder: string): Promise<CheckOutcome[]> {
  const file = join(folder, RESULTS_FILE);
  if (!(await isPlainFileIn(folder, file))) return [];
  const { results = [] } = (await readJsonIfExists<{ results: CheckOutcome[] }>(file)) ?? {};
  for (const outcome of results) {
    const areOwn = await Promise.all(outcome.screenshots.map((path) => isPlainFileIn(folder, path)));
    outcome.screenshots = outcome.screenshots.filter((_path, at) => areOwn[at]);
  }
  return results;
}

export interface ChecksToRun {
  /** Unique within the step. */
  label: string;
  /** This is logged when the checks start. */
  note: string;
  commit: string;
  app?: App;
  checks: AppCheck[];
}

/** What the engine saw when it ran one check. */
export type RanCheck = CheckOutcome & { name: string; kind: CheckKind };

/** Runs the checks in order on a commit, in the clean clone. `environment` is a fault of the machine, not of the work. */
export async function runAppChecks(
  context: GateContext,
  { note, commit, app, checks, ...options }: ChecksToRun,
): Promise<{ results: RanCheck[]; environment?: string }> {
  const label = await cloneLabel(context, options.label);
  const folder = join(context.step.dir, label);
  const needsBrowser = needsLocalBrowser(context.config, checks);
  const browser = needsBrowser ? await findBrowser(context.env) : undefined;
  if (needsBrowser && !browser) {
    const environment = `There are browser checks, and no Chromium or Chrome was found. ${GET_BROWSER}`;
    return { results: [], environment };
  }

  const setup = await setUpClone(context, label, commit);
  const job = async (): Promise<JobSpec> => {
    await context.step.note(note);
    await checkOut(context, commit);
    await remove(folder);
    await mkdir(folder, { recursive: true });
    await writeJson(join(folder, 'order.json'), { format: 1, app, checks, browser, folder } satisfies ChecksInput);
    const argv = [process.execPath, packagePath('dist/gates/app/run-checks.js'), join(folder, 'order.json')];
    const readable = browser ? filesOfProgram(browser) : [];
    return withSandboxAccess({ ...shellJob(context, 'clone', ''), argv }, { writable: [folder], readable });
  };
  const trial = setup.passed ? await trialOf(await context.step.job(label, job)) : setup;
  const outcomes = await readOutcomes(folder);
  const unfinished = { passed: false, output: describeWithOutput('The run of the checks', trial), screenshots: [] };
  const results = checks.map((check, at) => ({
    name: nameOf(check),
    kind: kindOf(check),
    ...(outcomes[at] ?? unfinished),
  }));
  return { results, environment: outcomes.find(({ environment }) => environment)?.environment };
}

/** Wraps `job` so that the app runs at STORYRUN_APP_URL for as long as the job does. */
export async function besideApp(
  context: GateContext,
  { commit, app, checks }: { commit: string; app: App; checks: AppCheck[] },
  job: JobSpec,
): Promise<JobSpec> {
  const setup = await setUpClone(context, await cloneLabel(context, 'app'), commit);
  if (!setup.passed) throw new UserError(describeWithOutput('The setup command', setup));
  await checkOut(context, commit);
  const file = join(context.step.dir, 'app.json');
  const log = join(context.step.dir, 'app', 'app.log');
  await mkdir(dirname(log), { recursive: true });
  await writeJson(file, {
    format: 1,
    app,
    before: commandsBeforeApp({ checks }),
    cwd: context.workspace.cloneDir,
    log,
  } satisfies AppInput);
  const { writable = [], readable = [] } = enclosureFor(context, 'clone') ?? {};
  const argv = [process.execPath, packagePath('dist/gates/app/beside-app.js'), file, ...job.argv];
  return withSandboxAccess({ ...job, argv }, { writable: [...writable, dirname(log)], readable: [...readable, file] });
}
