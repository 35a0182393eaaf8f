import type { JobSpec } from './job.js';
import { LineSplitter } from './lines.js';

export const TICK_MS = 100;
/** A longer gap between two ticks means that the machine slept, or that this process was frozen. */
const LONGEST_TICK_MS = 1000;

/** A job's time awake, and the limits on it. */
export class Limits {
  /** Whether the latest line of stdout is the final line. */
  endsOnFinalLine = false;
  private sawFinalLine = false;
  private awakeMs = 0;
  private lastOutputMs = 0;
  private lastTickAt = performance.now();
  private readonly lines = new LineSplitter();
  private finalLine: RegExp | undefined;

  constructor(private readonly spec: JobSpec) {}

  activeMs(): number {
    const now = performance.now();
    if (now - this.lastTickAt <= LONGEST_TICK_MS) this.awakeMs += now - this.lastTickAt;
    this.lastTickAt = now;
    return Math.round(this.awakeMs);
  }

  noteOutput(): void {
    this.lastOutputMs = this.activeMs();
  }

  noteStdout(chunk: Buffer): void {
    this.noteOutput();
    if (!this.spec.finalLine) return;
    this.finalLine ??= new RegExp(this.spec.finalLine.pattern);
    for (const line of this.lines.push(chunk)) {
      this.endsOnFinalLine = this.finalLine.test(line);
      this.sawFinalLine ||= this.endsOnFinalLine;
    }
  }

  reached(): 'lingered' | 'timeout' | 'idle' | undefined {
    const { timeoutMs, idleMs = Infinity, finalLine } = this.spec;
    const activeMs = this.activeMs();
    const silentMs = activeMs - this.lastOutputMs;
    if (finalLine && this.sawFinalLine && silentMs >= finalLine.graceMs) return 'lingered';
    const limit = activeMs >= timeoutMs ? 'timeout' : silentMs >= idleMs ? 'idle' : undefined;
    return limit && this.endsOnFinalLine ? 'lingered' : limit;
  }
}
