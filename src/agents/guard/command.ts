import { controlRefusal, deniedRefusal } from './denied.js';
import { gitRefusal } from './git.js';
import type { Machine } from './machine.js';
import { patchWrites } from './patch.js';
import { Places } from './places.js';
import type { GuardPolicy } from './policy.js';
import { ShellSyntaxError, effectsOf } from './shell.js';
import { Suite } from './suite.js';
import { writesOf } from './writers.js';

/** Why a shell command is refused, or undefined when it may run. */
export function commandRefusal(
  command: string,
  cwd: string,
  policy: GuardPolicy,
  machine: Machine,
): string | undefined {
  try {
    const { calls, redirects } = effectsOf(command, cwd, machine);
    const places = new Places(policy, machine);
    const suite = new Suite(policy, machine);
    const writes = calls.flatMap((call) =>
      call.program === 'apply_patch' ? patchWrites(call.args[0] ?? call.stdin, call.cwd) : writesOf(call, machine),
    );
    const forCalls = calls.map(
      (call) =>
        gitRefusal(call, places, machine) ??
        controlRefusal(call, policy.ownCommands) ??
        deniedRefusal(call, policy.denyCommands) ??
        suite.refusal(call),
    );
    return [...forCalls, ...[...redirects, ...writes].map((write) => places.refusal(write))].find(Boolean);
  } catch (error) {
    if (!(error instanceof ShellSyntaxError)) throw error;
    return `The command cannot be read as Bash (${error.message}). Fix its syntax, or split it into simpler commands.`;
  }
}
