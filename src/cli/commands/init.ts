import { join, relative } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { shellQuote } from '../../platform/text.js';
import { checkConfig, loadConfig } from '../../project/config/load.js';
import { readConfig } from '../../project/config/read.js';
import { configSchema } from '../../project/config/schema.js';
import { CONFIG_FILES, findUpward } from '../../project/find.js';
import { SETTING_KEYS, configText, type Team } from '../../project/init/config-text.js';
import { isReadme } from '../../project/init/layout.js';
import { propose, withAnswers, withTestCommand, type Proposal } from '../../project/init/propose.js';
import { findNewProject, surveyProject } from '../../project/init/read-survey.js';
import { cannotFail } from '../../project/init/script.js';
import type { Settings } from '../../project/init/starter.js';
import { shellEnv } from '../../run/handle/shell.js';
import { adopt, untried, type Adopted } from '../../setup/init/adopt.js';
import { describeAgents, installedAgents, proposeTeam } from '../../setup/init/agents.js';
import { CANNOT_FAIL, chooseTeam, interview } from '../../setup/init/interview.js';
import { EXAMPLE_STORY, createFile, scaffold } from '../../setup/init/scaffold.js';

interface Options {
  yes?: boolean;
  json?: boolean;
  testCommand?: string;
  explore?: boolean;
  trial: boolean;
}

const GIVE_COMMAND = "Give the command that runs the tests: storyrun init --yes --test-command 'COMMAND'";

const mayAsk = ({ yes, json }: Options): boolean => !yes && !json && process.stdin.isTTY && process.stdout.isTTY;

async function baseBranchOf({ top }: Project): Promise<Settings> {
  try {
    return { base_branch: (await resolveBase(top)).ref };
  } catch (error) {
    // A repository with no commit has no base yet.
    if (error instanceof UserError) return {};
    throw error;
  }
}

function show({ root }: Project, { starter, others, settings }: Proposal): void {
  say(starter ? `Found ${starter} in ${root}` : `Found no known build tool in ${root}`, 'bold');
  for (const key of SETTING_KEYS) {
    const value = settings[key];
    if (value)
      say(`  ${key.padEnd(24)}${[value].flat().join(key === 'check_commands' ? `\n${' '.repeat(26)}` : ', ')}`);
  }
  for (const { name } of others) say(`Also found ${name}.`);
}

async function chooseSettings(project: Project, options: Options): Promise<Proposal> {
  const { yes, testCommand } = options;
  if (testCommand !== undefined && cannotFail(testCommand)) throw new UserError(CANNOT_FAIL, { next: GIVE_COMMAND });
  const found = propose(await surveyProject(project));
  const withBase = { ...found.settings, ...(await baseBranchOf(project)) };
  const settings = testCommand === undefined ? withBase : withTestCommand(withBase, testCommand);
  const proposal =
    testCommand === undefined ? { ...found, settings } : { starter: found.starter, others: found.others, settings };
  show(project, proposal);
  if (mayAsk(options)) return withAnswers(proposal, await interview(settings));
  if (!settings.test_command)
    throw new UserError('Found no test command that can fail. Nothing was written.', { next: GIVE_COMMAND });
  if (!yes && testCommand === undefined)
    throw new UserError('Nothing was written, since there is no terminal to ask on.', {
      next: 'Run `storyrun init --yes` to take these settings.',
    });
  return proposal;
}

async function settleTeam(options: Options): Promise<Team> {
  const installed = await installedAgents(shellEnv());
  say(describeAgents(installed));
  if (mayAsk(options)) return chooseTeam(installed);
  const [first, second] = installed;
  if (first && second)
    say(`${first.name} does all stages. To have ${second.name} judge its work, uncomment \`stages\` in the config.`);
  return proposeTeam(installed);
}

type Chosen = Adopted & Pick<Proposal, 'starter'> & { team: Team };

async function settle(project: Project, options: Options): Promise<Chosen> {
  const proposal = await chooseSettings(project, options);
  const problems = readConfig(configText(proposal.settings)).errors.map(({ message }) => message);
  if (problems.length > 0) throw new UserError(problems.join('\n'), { next: 'Nothing was written.' });
  const team = await settleTeam(options);
  return { starter: proposal.starter, team, ...(options.trial ? await adopt(project, proposal) : untried(proposal)) };
}

async function writeConfig(project: Project, { settings, leftOut, team }: Chosen): Promise<string[]> {
  return (await createFile(project, CONFIG_FILES[0], configText(settings, leftOut, team))) ? [CONFIG_FILES[0]] : [];
}

export default async function init(options: Options): Promise<number | void> {
  const project = await findNewProject(process.cwd());
  const isConfigured = (await findUpward(project.root, CONFIG_FILES)) === project.root;
  if (isConfigured && options.testCommand !== undefined)
    throw new UserError(`${CONFIG_FILES[0]} exists, and init overwrites nothing.`, {
      next: 'Edit test_command there.',
    });
  const chosen = isConfigured ? undefined : await settle(project, options);
  // After Ctrl-C, nobody expects a paid turn to start.
  const explorer = options.explore && !chosen?.wasInterrupted ? await import('../../setup/init/explore.js') : undefined;
  const documents = chosen?.settings.architecture_docs ?? [];
  if (explorer && chosen && documents.every(isReadme))
    chosen.settings.architecture_docs = [explorer.DRAFTED_ARCHITECTURE, ...documents];
  const config = chosen
    ? configSchema.parse(chosen.settings)
    : (await loadConfig(project, await checkConfig(project, { withLocal: false }))).config;
  const written = [...(chosen ? await writeConfig(project, chosen) : []), ...(await scaffold(project, config))];
  const explored = await explorer?.explore(project.root, config);
  written.push(...(explored?.written ?? []));
  if (options.json) {
    printJson({
      root: project.root,
      starter: chosen?.starter ?? null,
      settings: chosen?.settings ?? null,
      written,
    });
    return explored?.exitCode;
  }

  const shown = (path: string): string => shellQuote(relative(process.cwd(), join(project.root, path)));
  if (isConfigured) print(`Kept the config in ${shown('.harness')} as it is.`);
  for (const path of written) print(`Wrote ${shown(path)}`);
  if (explored?.written.length) print('An agent drafted those last ones. Read them: stories will be held to them.');
  if (explorer && written.includes(explorer.DRAFTED_ARCHITECTURE) && config.architecture_docs.every(isReadme))
    print(`Add ${explorer.DRAFTED_ARCHITECTURE} to architecture_docs in the config, so that it is kept up to date.`);
  print('\nNext:', 'bold');
  const steps = [
    ['storyrun doctor', 'tries these settings in a clean clone, and spends nothing'],
    ['storyrun run -m "TEXT"', 'makes a small change, described in one sentence'],
    ['storyrun run -m "TEXT" --pipeline docs', 'makes a change to documents only'],
    ['storyrun plan "REQUEST"', 'plans a larger change with you'],
  ] as const;
  for (const [command, does] of steps) print(`  ${command.padEnd(40)}# ${does}`);
  print('Or write a story by hand:');
  print(`  cp ${shown(EXAMPLE_STORY)} ${shown(config.stories_dir)}/    # then rewrite it`);
  print('  storyrun run story-001');
  print(`Commit ${shown('.harness')} once \`storyrun doctor\` says "Nothing is broken."`);
  return explored?.exitCode;
}
