import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { sendNotice } from '../notifications/deliver.js';
import { UserError, messageOf } from '../platform/errors.js';
import { readTail } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import type { JobSpec } from '../platform/jobs/job.js';
import { stepJobs } from '../platform/jobs/step.js';
import { KeyedMutex } from '../platform/keyed-mutex.js';
import { packagePath } from '../platform/package.js';
import { secretsIn } from '../platform/secrets/secrets.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { printable } from '../platform/text.js';
import { loadConfig } from '../project/config/load.js';
import {
  EXIT_PARTLY_STARTED,
  scheduleIdOf,
  scheduleOfWorkflow,
  type ScheduleActivities,
  type ScheduleKey,
} from '../schedules/protocol.js';
import type { Occurrence, Schedule } from '../schedules/store.js';
import * as store from '../schedules/store.js';
import { register, unregister } from '../schedules/temporal.js';
import { dueTime, endOf, nextTime } from '../schedules/when.js';
import { asActivity } from './as-activity.js';

/** This is generous, since the command only starts the work, delivers briefs or plans issues. The next one goes on with those. */
const COMMAND_MS = 3600_000;
/** The server's clock may run this far ahead of ours. */
const SKEW_MS = 60_000;
/** A frequent schedule that keeps failing in the same way sends only one notice in this time. */
const SAME_NEWS_MS = 12 * 3600_000;
/** How long `schedule list` still shows how a `run --at` went. */
const SPENT_KEPT_MS = 7 * 86_400_000;

/** The schedule's own file says what is due, so whoever starts the workflow can choose nothing, not even the time. */
export function scheduleActivities(engine: EngineAccess): ScheduleActivities {
  const locks = new KeyedMutex();
  return {
    keepSchedule: () =>
      asActivity(async () => {
        const key = scheduleOfWorkflow(Context.current().info.workflowExecution?.workflowId ?? '');
        if (!key) throw ApplicationFailure.nonRetryable('This home has no such schedule.', 'NoSuchSchedule');
        return locks
          .runExclusive(scheduleIdOf(key), () => keep(engine, key))
          .catch((error: unknown) => {
            throw error instanceof UserError ? ApplicationFailure.nonRetryable(messageOf(error)) : error;
          });
      }),
  };
}

async function keep(engine: EngineAccess, key: ScheduleKey): Promise<number | null> {
  const { home, client } = engine;
  const schedule = await store.readSchedule(home.dir, key);
  // The schedule was removed while the engine was down.
  if (!schedule) return unregister(client, key).then(() => null);

  const now = Date.now();
  const dueAt = dueTime(schedule.when, store.handledUntil(schedule, await store.readPast(home.dir, key)), now);
  if (dueAt !== undefined) {
    const occurrence = await carryOut(home, schedule, dueAt).catch((error: unknown): Occurrence => {
      return { dueAt, endedAt: Date.now(), exitCode: null, message: messageOf(error) };
    });
    if ((await store.readSchedule(home.dir, key))?.createdAt !== schedule.createdAt) return null;
    if (occurrence.exitCode !== 0) await tellOfFailure(engine, schedule, occurrence);
    await store.addOccurrence(home.dir, key, occurrence);
    await rm(join(store.scheduleDir(home.dir, key), 'jobs'), { recursive: true, force: true });
  }
  await retireIfSpent(engine, schedule);
  const wait = (nextTime(schedule.when, now) ?? Infinity) - now;
  return dueAt === undefined && wait <= SKEW_MS ? wait : null;
}

/** The command runs as a job, so that a worker which dies meanwhile finds it again and does not start it twice. */
async function carryOut(home: Home, schedule: Schedule, dueAt: number): Promise<Occurrence> {
  const step = stepJobs({ dir: join(store.scheduleDir(home.dir, schedule), 'jobs') });
  const job = await step.job(String(dueAt), async () => jobOf(home, schedule, dueAt));
  const [said, answered] = await Promise.all([readTail(job.stderrFile, 600), readTail(job.stdoutFile, 2000)]);
  const isPartly = schedule.command === 'run' && job.exitCode === EXIT_PARTLY_STARTED;
  const ending = job.ending === 'timeout' ? 'It did not end within an hour.' : '';
  const message = printable([isPartly ? '' : said, job.exitCode === 1 ? '' : answered, ending].join('\n')).trim();
  return { dueAt, endedAt: Date.now(), exitCode: job.exitCode, message };
}

function jobOf(
  home: Home,
  { command, options, operands, until, when, createdAt, where, env, config }: Schedule,
  dueAt: number,
): JobSpec {
  const limit = until ? [`--until=${new Date(endOf(until, dueAt, Date.now(), when.zone)).toISOString()}`] : [];
  const unwatched = command === 'run' ? [`--scheduled=${when.kind === 'once' ? createdAt : 0}`] : [];
  const detach = command === 'run' || command === 'inspect' ? ['--detach'] : [];
  return {
    argv: [
      process.execPath,
      packagePath('bin/storyrun.js'),
      command,
      ...options,
      ...limit,
      ...unwatched,
      ...detach,
      '--',
      ...operands,
    ],
    cwd: where.cwd,
    env: { ...env, STORYRUN_HOME: home.dir },
    secrets: secretsIn(env, config),
    timeoutMs: COMMAND_MS,
  };
}

async function tellOfFailure(engine: EngineAccess, schedule: Schedule, { dueAt, message }: Occurrence): Promise<void> {
  const { name, command, where, env } = schedule;
  const { config } = await loadConfig(where).catch(() => schedule);
  const notice = {
    key: `${scheduleIdOf(schedule)} ${schedule.createdAt} ${Math.floor(dueAt / SAME_NEWS_MS)} ${message}`,
    event: 'schedule' as const,
    title: `The scheduled ${command} (${name}) needs you`,
    text: `${message}\n\`storyrun schedule list\` shows it.`,
  };
  await sendNotice(engine, notice, { config, env, root: where.root });
}

async function retireIfSpent({ home, client }: EngineAccess, schedule: Schedule): Promise<boolean> {
  const past = await store.readPast(home.dir, schedule);
  if (!store.isSpent(schedule, past)) return false;
  if (Object.keys(schedule.env).length > 0) await store.dropScheduleEnv(home.dir, schedule);
  await unregister(client, schedule);
  if (Date.now() - (past.at(-1)?.endedAt ?? 0) > SPENT_KEPT_MS) await store.removeSchedule(home.dir, schedule);
  return true;
}

/** Registers every schedule as a worker starts, since the server may be another one or have lost its database. */
export async function resumeSchedules(
  engine: EngineAccess,
  onError: (name: string, error: unknown) => void,
): Promise<void> {
  for (const key of await store.scheduleKeys(engine.home.dir)) {
    try {
      const schedule = await store.readSchedule(engine.home.dir, key);
      if (schedule && !(await retireIfSpent(engine, schedule))) await register(engine.client, engine.home, schedule);
    } catch (error) {
      onError(scheduleIdOf(key), error);
    }
  }
}
