import { join } from 'node:path';
import type { Call } from './call.js';
import { isInside, realPath, type Machine } from './machine.js';
import type { GuardPolicy } from './policy.js';
import { ShellSyntaxError, effectsOf } from './shell.js';
import { runnerRun, scriptRun, type TestRun } from './test-runs.js';

const MAX_SCRIPT_DEPTH = 4;
const TEST_FOLDERS = ['test', 'tests', 'spec', '__tests__'];
const BOOKKEEPING = /^(echo|printf|exit|true|false|cd|rm|mkdir|cp|mv|cat|tee|tail|head|grep|test|\[|set|export|kill)$/;
const CHANGES_NOTHING = /^(--|-[vqs]+|--(verbose|quiet|silent)|-j\d*)$/;

/**
 * Recognises a command that runs the whole suite. In doubt it allows the command, because a slow test run costs less
 * than a blocked agent.
 */
export class Suite {
  private readonly runs: TestRun[] = [];
  private readonly scripts: TestRun[] = [];
  /** Suite commands with an unknown runner. Only a call with the same words counts as the whole suite. */
  private readonly exact: Call[] = [];

  constructor(
    private readonly policy: GuardPolicy,
    private readonly machine: Machine,
  ) {
    for (const command of policy.suiteCommands) {
      const own = this.callsIn(command, policy.projectDir);
      const all = this.withScripts(own);
      const runs = all.flatMap((call) => runnerRun(call) ?? []);
      this.runs.push(...runs);
      for (const call of [mainCall(own), runs.length === 0 ? mainCall(all) : undefined]) {
        const script = call && scriptRun(call, machine);
        if (script) this.scripts.push(script);
        else if (call && runs.length === 0) this.exact.push(call);
      }
    }
  }

  refusal(call: Call): string | undefined {
    if (this.policy.suiteCommands.length === 0 || !this.isWhole(call)) return undefined;
    const { selectionCommand } = this.policy;
    const how = selectionCommand ? `: ${selectionCommand}` : ', by naming their files.';
    return `This stage does not run the whole suite; storyrun runs it at the gates. Run only the tests that you need${how}`;
  }

  private isWhole(call: Call, depth = 0): boolean {
    const script = scriptRun(call, this.machine);
    if (script) return this.isWholeScript(script, depth);
    const run = runnerRun(call);
    // Running one file is allowed, unless a package script names that file: it may then be the suite's entry point.
    const isOneFile = depth === 0 && run?.paths.length === 1 && this.machine.kindOf(run.paths[0] ?? '') === 'file';
    if (run) return !isOneFile && this.covers(run, this.runs);
    const words = ({ program, args, cwd }: Call): string =>
      [this.real(cwd), program, ...args.filter((arg) => !CHANGES_NOTHING.test(arg))].join('\0');
    return this.exact.some((whole) => words(whole) === words(call));
  }

  private isWholeScript(run: TestRun & { script?: string }, depth: number): boolean {
    const plainTest = { runner: 'test', paths: [], filters: [], cwd: this.policy.projectDir };
    if (this.covers(run, this.scripts) || this.covers(run, [plainTest])) return true;
    if (run.paths.length + run.filters.length > 0 || !run.script || depth >= MAX_SCRIPT_DEPTH) return false;
    return this.callsIn(run.script, run.cwd).some((call) => this.isWhole(call, depth + 1));
  }

  /** Whether `run` includes all the tests that the suite gives to the same runner. */
  private covers(run: TestRun, suite: TestRun[]): boolean {
    const reach = (run.paths.length > 0 ? run.paths : [run.cwd]).map((path) => this.real(path));
    const isReached = (path: string): boolean => reach.some((folder) => isInside(this.real(path), folder));
    const isCovered = ({ paths, cwd }: TestRun): boolean =>
      paths.length > 0 ? paths.every(isReached) : TEST_FOLDERS.some((name) => isReached(join(cwd, name)));
    const same = suite.filter(({ runner }) => runner === run.runner);
    const isNarrowed = run.filters.some((filter) => !same.every(({ filters }) => filters.includes(filter)));
    return same.length > 0 && !isNarrowed && same.every(isCovered);
  }

  private withScripts(calls: Call[], depth = 0): Call[] {
    return calls.flatMap((call) => {
      const run = depth < MAX_SCRIPT_DEPTH ? scriptRun(call, this.machine) : undefined;
      return run?.script ? this.withScripts(this.callsIn(run.script, run.cwd), depth + 1) : call;
    });
  }

  private callsIn(source: string, cwd: string): Call[] {
    try {
      return effectsOf(source, cwd, this.machine).calls;
    } catch (error) {
      // A syntax error in one of the project's scripts must not get every other command refused.
      if (error instanceof ShellSyntaxError) return [];
      throw error;
    }
  }

  private real(path: string): string {
    return realPath(path, this.machine);
  }
}

/** Picks the call that runs the tests out of a line such as `npm run build && ./test.sh | tee log`. */
function mainCall(calls: Call[]): Call | undefined {
  const working = calls.filter(({ program }) => !BOOKKEEPING.test(program));
  return working.findLast(({ program, args }) => /test|spec/i.test([program, ...args].join(' '))) ?? working.at(-1);
}
