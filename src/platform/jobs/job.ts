import type { Env } from '../processes/variables.js';
import type { SandboxSpec } from '../sandbox/spec.js';
import type { Secret } from '../secrets/secrets.js';

export interface OutputCap {
  headBytes: number;
  tailBytes: number;
}

export interface JobSpec {
  argv: string[];
  cwd: string;
  /** The job's whole environment. It is never written to disk. */
  env: Env;
  stdinFile?: string;
  /** Both limits count only time awake. */
  timeoutMs: number;
  idleMs?: number;
  /** Once a line of stdout matches this pattern, the job has `graceMs` of silence left to exit. */
  finalLine?: { pattern: string; graceMs: number };
  /** Sends stderr to the stdout file, in order, as a terminal would show it. */
  mergeOutput?: boolean;
  /** Masked in its output, and like `env` never written to disk. Default: what looks secret in `env`. */
  secrets?: Secret[];
  /** Lines of stdout that start with this count as output, and are not kept. */
  dropLines?: string;
  /** How much of the start and of the end of each output file is kept. */
  outputCap?: OutputCap;
  sandbox?: SandboxSpec;
}

export interface JobResult {
  /**
   * `lingered`: it printed its final line and had to be ended. `stopped`: by `stopJob`. `unstartable`: see its stderr.
   * `lost`: the supervisor went too, as in a reboot.
   */
  ending: 'exited' | 'lingered' | 'timeout' | 'idle' | 'stopped' | 'unstartable' | 'lost';
  /** Null, like `signal`, unless it `exited`: a command that had to be ended may still exit 0. */
  exitCode: number | null;
  signal: string | null;
  activeMs: number;
}

export function endedAs(ending: JobResult['ending'], activeMs: number): JobResult {
  return { ending, exitCode: null, signal: null, activeMs };
}
