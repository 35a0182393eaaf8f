import { z } from 'zod';
import { UserError } from '../../../platform/errors.js';
import type { JobResult } from '../../../platform/jobs/job.js';
import { parseJson } from '../../../platform/json.js';
import { digestOf, shellQuote } from '../../../platform/text.js';
import type { TurnEnding } from '../../turn-report.js';
import type { Driver, StreamReader, TurnRequest } from '../driver.js';
import { eventText } from '../events.js';
import { cutShort, findProgram, withCause } from '../program.js';

const EXIT_NO_CAPACITY = 75;

// The agent's optional last line. Each field is read by itself, so that a bad one does not lose the other.
const closingSchema = z
  .object({ cost_usd: z.unknown().optional(), resets_at: z.unknown().optional() })
  .refine((line) => 'cost_usd' in line || 'resets_at' in line)
  .transform((line) => ({
    costUsd: z.number().nonnegative().safeParse(line.cost_usd).data ?? null,
    resetsAt: epochOf(line.resets_at),
  }));

function epochOf(time: unknown): number | null {
  const epoch = typeof time === 'string' && /^\d{4}-\d\d-\d\d/.test(time) ? Date.parse(time) : NaN;
  return Number.isNaN(epoch) ? null : epoch;
}

function endingOf({ exitCode }: JobResult, stderr: string, resetsAt: number | null): TurnEnding {
  if (exitCode === 0) return { kind: 'finished' };
  if (exitCode === EXIT_NO_CAPACITY) {
    return { kind: 'no-capacity', resetsAt, message: withCause('The agent has no capacity', stderr) };
  }
  return { kind: 'failed', message: withCause(`The agent exited with code ${exitCode}`, stderr), resumable: false };
}

function reader(): StreamReader {
  let closing: z.infer<typeof closingSchema> | undefined;
  return {
    read(line) {
      if (!line.trim()) return [];
      closing = line.trimStart().startsWith('{') ? closingSchema.safeParse(parseJson(line)).data : undefined;
      return closing ? [] : [{ kind: 'said', text: eventText(line) }];
    },
    // A program may print and then exit 75, so its output shows nothing about capacity.
    answered: () => false,
    unguarded: () => false,
    conclude: (job, stderr) => ({
      ending: cutShort(job, stderr) ?? endingOf(job, stderr, closing?.resetsAt ?? null),
      conversation: null,
      costUsd: job.ending === 'unstartable' ? 0 : (closing?.costUsd ?? null),
      usage: null,
    }),
  };
}

function invocation({ agent, env, effort, model, maxCostUsd }: TurnRequest): ReturnType<Driver['command']> {
  // When storyrun is started from inside a turn, that turn's values must not fill in ones that this turn leaves unset.
  const { STORYRUN_MODEL, STORYRUN_MAX_COST_USD, STORYRUN_PROMPT_FILE, ...inherited } = env;
  return {
    argv: agent.command ?? [],
    env: {
      ...inherited,
      STORYRUN_EFFORT: effort,
      ...(model !== undefined && { STORYRUN_MODEL: model }),
      ...(maxCostUsd !== undefined && { STORYRUN_MAX_COST_USD: String(maxCostUsd) }),
    },
  };
}

/** Makes any program an agent. docs/agents.md has the protocol. */
export const commandDriver: Driver = {
  async account({ command = [] }, env, cwd) {
    const [program = ''] = command;
    if (!(await findProgram(program, env, cwd))) {
      const where = program.includes('/') ? `from ${cwd}` : 'on PATH';
      throw new UserError(`The agent's program ${shellQuote(program)} was not found ${where}, or is not executable.`, {
        next: 'Install it, or correct agent.command in .harness/config.yaml.',
      });
    }
    return {
      key: `command-${digestOf(JSON.stringify(command)).slice(0, 16)}`,
      payer: `the account, if any, behind your agent's command (${shellQuote(program)}${command.length > 1 ? ' ...' : ''})`,
    };
  },

  // Only the person knows what their program needs. They list it under `sandbox` in the config.
  needs: () => ({ variables: [], hosts: [] }),

  command: invocation,

  interactive(request) {
    const { argv, env } = invocation({ ...request, maxCostUsd: undefined });
    const { promptFile, opening = '', pluginDir = '' } = request;
    return {
      argv,
      env: { ...env, STORYRUN_PROMPT_FILE: promptFile, STORYRUN_OPENING: opening, STORYRUN_PLUGIN_DIR: pluginDir },
    };
  },

  reader,
};
