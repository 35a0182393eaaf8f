import { join } from 'node:path';
import { TrackerError } from '../../outbound/errors.js';
import { readTail, writeText } from '../../platform/files/files.js';
import { awaitJob, hasStarted, jobFiles, startJob } from '../../platform/jobs/index.js';
import { formatDuration, oneLine, printable } from '../../platform/text.js';
import type { TrackerSettings } from '../../project/config/tracker.js';
import type { Ticket } from '../delivery.js';
import { jobsDir } from '../outbox/store.js';
import type { Tracker, TrackerAccess } from './tracker.js';

const EXIT_TRY_LATER = 75;

async function outcomeOf(job: string, { timeoutMs }: TrackerSettings): Promise<Ticket | TrackerError> {
  const { ending, exitCode, signal } = await awaitJob(job, {});
  const { stdoutFile, stderrFile } = jobFiles(job);
  const [stdout, stderr] = await Promise.all([readTail(stdoutFile), readTail(stderrFile, 400)]);
  const lastLine = oneLine(printable(stdout.trim().split('\n').at(-1) ?? ''), 500);
  if (exitCode === 0) return { tracker: 'command', reference: lastLine || null };

  const said = oneLine(printable(stderr), 500) || lastLine;
  const failure = (what: string, how?: ConstructorParameters<typeof TrackerError>[1]): TrackerError =>
    new TrackerError(`sync_command ${what}${said ? `: ${said}` : '.'}`, how);
  if (exitCode === EXIT_TRY_LATER) return failure('asked to be tried later');
  if (ending === 'timeout') return failure(`took more than ${formatDuration(timeoutMs)}`, { general: true });
  if (ending === 'lost' || ending === 'stopped') return failure('was interrupted');
  if (ending === 'unstartable') return failure('could not be started', { stuck: true });
  return failure(signal ? `was ended by ${signal}` : `exited with ${exitCode}`, { stuck: true });
}

/**
 * Runs `sync_command` as a job. A job outlives the worker, so the next worker reads its result and does not run it
 * again.
 */
export function commandTracker({ settings, env, outbox }: TrackerAccess): Tracker {
  const jobOf = (key: string, write: number): string => join(jobsDir(outbox, key), `${write}.job`);
  return {
    async find({ key }, sent) {
      if (!sent || !(await hasStarted(jobOf(key, sent.write)))) return undefined;
      const outcome = await outcomeOf(jobOf(key, sent.write), settings);
      return outcome instanceof TrackerError ? undefined : outcome;
    },
    async create(brief, write) {
      const stdinFile = join(jobsDir(outbox, brief.key), 'brief.json');
      await writeText(stdinFile, `${JSON.stringify(brief)}\n`);
      await startJob(jobOf(brief.key, write), {
        argv: ['/bin/sh', '-c', settings.command ?? 'exit 127'],
        cwd: settings.root,
        env: { ...env, STORYRUN_SYNC_KEY: brief.key },
        stdinFile,
        timeoutMs: settings.timeoutMs,
      });
      const outcome = await outcomeOf(jobOf(brief.key, write), settings);
      if (outcome instanceof TrackerError) throw outcome;
      return outcome;
    },
  };
}
