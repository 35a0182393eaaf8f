// Finds the config in a commit of the base. The branch and the checkout are never read, since whoever wrote the branch
// could otherwise choose the test command or turn the sandbox off.
import { join, posix, relative } from 'node:path';
import type { GateContext } from '../gates/context.js';
import { tryCheck, trySuite } from '../gates/trials/run-trial.js';
import type { Trial } from '../gates/trials/trial.js';
import { UserError } from '../platform/errors.js';
import { pathMatcher } from '../platform/files/patterns.js';
import { Git } from '../platform/git/command.js';
import { pathsIn, readThroughLinks } from '../platform/git/store/trees.js';
import type { Project } from '../platform/git/types.js';
import { readConfig } from '../project/config/read.js';
import { configSchema, type Config } from '../project/config/schema.js';
import { CONFIG_FILES } from '../project/find.js';
import { propose, type Proposal } from '../project/init/propose.js';
import { surveyCommit } from '../project/init/read-survey.js';
import type { Settings } from '../project/init/starter.js';
import { MANIFESTS } from '../project/init/survey.js';
import { diagnosticsOf, readSource } from '../project/source.js';
import { chooseChecks, mayDoBetter, waysToTest } from '../setup/init/choices.js';

export const COMMIT_A_CONFIG = `The config is read from the base: commit ${CONFIG_FILES[0]} there. \`storyrun init\` writes one.`;

export interface BaseProject {
  project: Project;
  /** Absent if the commit has none. */
  config?: Config;
}

/** The nearest folder, from `cwd` upward, in which the commit has a config, or else a manifest. */
export async function projectAt(top: string, cwd: string, commit: string): Promise<BaseProject> {
  const git = Git.at(top);
  const files = await pathsIn(git, commit);
  const names = relative(top, cwd).split('/').filter(Boolean);
  const folders = [...names.map((_, up) => names.slice(0, names.length - up).join('/')), '.'];
  for (const folder of folders) {
    const path = CONFIG_FILES.map((name) => posix.join(folder, name)).find((one) => files.includes(one));
    if (!path) continue;
    const project = { top, root: join(top, folder) };
    const text = String(await readThroughLinks(git, commit, path));
    const source = await readSource(project, join(top, path), readConfig, text);
    const { errors } = diagnosticsOf(source);
    if (source.value && errors.length === 0) return { project, config: source.value };
    throw new UserError(errors.join('\n'), { next: `Fix that on the base. It was read from ${commit.slice(0, 7)}.` });
  }
  const isManifest = pathMatcher(MANIFESTS);
  const hasManifest = (folder: string): boolean =>
    files.some((file) => posix.dirname(file) === folder && isManifest(posix.basename(file)));
  return { project: { top, root: join(top, folders.find(hasManifest) ?? '.') } };
}

export async function proposalAt(project: Project, commit: string): Promise<Proposal> {
  const proposal = propose(await surveyCommit(project, commit));
  if (proposal.settings.test_command) return proposal;
  throw new UserError('The base has no config, and no test command was found in it.', { next: COMMIT_A_CONFIG });
}

/**
 * Tries the proposed commands on the base, and keeps those that `init` would. A passing result is cached, so the gates
 * do not run it again.
 */
export async function settleProposal(context: GateContext, base: string, proposal: Proposal): Promise<Config> {
  const withSettings = (settings: Settings): GateContext => ({ ...context, config: configSchema.parse(settings) });
  const ways: { settings: Settings; suite: Trial }[] = [];
  for (const settings of waysToTest(proposal)) {
    const last = ways.at(-1);
    if (last && (last.suite.fault === 'setup' || !mayDoBetter(settings, last.settings, last.suite))) break;
    const options = {
      label: `way-${ways.length}`,
      commit: base,
      note: `Trying \`${settings.test_command}\` on the base`,
    };
    ways.push({ settings, suite: await trySuite(withSettings(settings), options) });
  }
  const best = ways.find(({ suite }) => suite.passed) ?? ways.find(({ suite }) => suite.tests);
  if (!best) return configSchema.parse(ways.findLast(({ suite }) => !suite.fault)?.settings ?? proposal.settings);

  const checks = new Map<string, Trial>();
  for (const command of [...(best.settings.check_commands ?? []), ...proposal.others.map(({ check }) => check)]) {
    const options = { label: `proposed-check-${checks.size}`, commit: base, note: `Trying \`${command}\` on the base` };
    checks.set(command, await tryCheck(withSettings(best.settings), command, options));
  }
  const { settings, remarks } = chooseChecks(best.settings, checks, proposal);
  for (const { message } of remarks) await context.step.note(message);
  return configSchema.parse(settings);
}
