// Checks that an agent which works for the person also works in the sandbox, and finds what it lacks there.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UserError, messageOf } from '../platform/errors.js';
import { withVariables, type Env } from '../platform/processes/variables.js';
import { WITHOUT_SANDBOX } from '../platform/sandbox/check.js';
import { withSandboxAccess } from '../platform/sandbox/job.js';
import {
  describeOpening,
  findOpenings,
  sandboxYaml,
  withOpenings,
  type Attempt,
} from '../platform/sandbox/openings.js';
import { probe } from '../platform/sandbox/probe.js';
import { sandboxOf, usesImage, type SandboxSettings } from '../platform/sandbox/settings.js';
import { homePath } from '../platform/sandbox/view.js';
import { withheldFrom } from '../platform/sandbox/withheld.js';
import type { AgentConfig, Config } from '../project/config/schema.js';
import { driverFor } from './drivers/index.js';
import { isInProject } from './drivers/program.js';
import { withAgent } from './sandbox.js';

const MOST_FILES = 40;

/** The files in the folders where a program of this name would usually keep its login. */
function likelyLogins({ command = [] }: AgentConfig, shell: Env): string[] {
  const names = command.filter((word) => !word.startsWith('-')).map((word) => basename(word).split(/[-.@]/)[0]);
  const folders = names.flatMap((name) => (name ? [`.${name}`, `.config/${name}`, `.local/share/${name}`] : []));
  const filesIn = (folder: string): string[] => {
    try {
      const entries = readdirSync(join(homePath(shell), folder), { withFileTypes: true });
      return entries.filter((entry) => !entry.isDirectory()).map(({ name }) => `~/${folder}/${name}`);
    } catch {
      return [];
    }
  };
  return [...folders.flatMap(filesIn).slice(0, MOST_FILES), '~/.env'];
}

/** Throws a UserError if an agent that is logged in outside the sandbox is not so inside. */
export async function checkLoginInSandbox(
  agent: AgentConfig,
  config: Config,
  shell: Env,
  checkout: string,
): Promise<void> {
  const settings = sandboxOf(config);
  if (!settings) return;
  const env = withVariables(shell, config.env);
  const { abilities, needs: needsOf } = driverFor(agent);
  const needs = needsOf(agent, env);
  // A wrapper inside the project exists only in a run's own worktree, so it cannot be tried here.
  if (!needs.loginCheck || isInProject(agent.command, checkout)) return;
  const argv = needs.loginCheck.argv.map((word) => (word === process.execPath && usesImage(config) ? 'node' : word));
  const outside = await abilities?.examine(agent, env, checkout);

  async function attempt(tried: SandboxSettings): Promise<Attempt> {
    const { failed, stdout, said } = await probe(tried, shell, checkout, async (job, dir) =>
      withSandboxAccess(await withAgent({ ...job, ...needs.loginCheck, argv }, agent, needs, join(dir, 'agent')), {
        variables: Object.keys(config.env),
      }),
    );
    if (!abilities) return { passed: !failed, output: said };
    try {
      // An agent that misses one provider's key may quietly send the work to another.
      const { model } = abilities.read(agent, stdout, said);
      return {
        passed: model === outside?.model,
        output: `it would use the model ${model}, and not ${outside?.model}.`,
      };
    } catch (error) {
      return { passed: false, output: messageOf(error) };
    }
  }

  const { passed, output } = await attempt(settings);
  if (passed) return;
  const withheld = withheldFrom(config, shell, checkout);
  const clues = [output, ...likelyLogins(agent, shell), ...withheld.variables].join('\n');
  const needed =
    abilities &&
    (await findOpenings(clues, { ...withheld, ports: [] }, (opened) =>
      attempt(sandboxOf({ sandbox: withOpenings(config.sandbox, opened) }) as SandboxSettings),
    ));
  const name = outside?.name ?? agent.driver;
  throw new UserError(`In the ${settings.kind} sandbox, ${name} does not start or does not find its login: ${output}`, {
    next: needed
      ? `It needs ${needed.map(describeOpening).join(', ')}. Put this in .harness/config.yaml:\n${sandboxYaml(withOpenings(config.sandbox, needed))}`
      : `Name what it needs in sandbox.readable_paths or sandbox.variables, or give it an API key. ${WITHOUT_SANDBOX}`,
  });
}
