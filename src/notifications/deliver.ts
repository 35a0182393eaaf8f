import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { NOTICE_POLICY, type Attempt, type Deliverer, type Outcome } from '../outbound/protocol.js';
import { startOutbound } from '../outbound/start.js';
import { messageOf } from '../platform/errors.js';
import { exists, listFolder, writeJson } from '../platform/files/files.js';
import { readStored, unlessDamaged } from '../platform/files/stored.js';
import type { Home } from '../platform/home.js';
import { stepJobs } from '../platform/jobs/step.js';
import { proxyVariables } from '../platform/network/proxy.js';
import { withVariables, type Env } from '../platform/processes/variables.js';
import { Mask } from '../platform/secrets/mask.js';
import { secretsIn } from '../platform/secrets/secrets.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { digestOf } from '../platform/text.js';
import { notifySchema } from '../project/config/notify.js';
import type { Config } from '../project/config/schema.js';
import { appendEntries } from '../run/folder/record.js';
import { TryLater, channelsOf, type Envelope } from './channels.js';
import { plainText, type Notice } from './notice.js';

// A notice waits in notices/pending/<id>/ until it has gone to every channel. Its receipt in notices/sent/ then keeps
// it from being sent again.

/** The project and environment on whose behalf a notice is sent. */
export interface Sender {
  config: Partial<Pick<Config, 'notify' | 'notify_command' | 'env'>>;
  /** The shell's environment. */
  env: Env;
  /** The project's folder, where `notify_command` runs. */
  root: string;
  /** The run's record, if the notice is about a run. A failure is logged there. */
  record?: string;
  runDir?: string;
}

const pendingDir = (home: Home, id: string): string => join(home.dir, 'notices', 'pending', id);
const envelopeFile = (home: Home, id: string): string => join(pendingDir(home, id), 'envelope.json');
const receiptFile = (home: Home, id: string): string => join(home.dir, 'notices', 'sent', `${id}.json`);
const logError = (error: unknown): void => console.error(`A notice could not be sent: ${messageOf(error)}`);

/**
 * Returns once the notice is saved, without waiting for the Temporal server. It never throws, and a second call sends
 * nothing.
 */
export async function sendNotice(engine: EngineAccess, notice: Notice, sender: Sender): Promise<void> {
  const name = await fileNotice(engine.home, notice, sender).catch(logError);
  if (name) startOutbound(engine, { kind: 'notice', name }, { isNew: false }).catch(() => {});
}

/** Saves a notice and returns its id. Returns undefined if no channel wants it, or if it has been saved before. */
export async function fileNotice(home: Home, notice: Notice, sender: Sender): Promise<string | undefined> {
  const id = digestOf(notice.key).slice(0, 24);
  const envelope = envelopeOf(id, notice, sender);
  if (!envelope.settings.on.includes(notice.event) || Object.keys(await channelsOf(envelope)).length === 0) return;
  // The order matters: a delivery writes the receipt before it deletes the envelope.
  if ((await exists(envelopeFile(home, id))) || (await exists(receiptFile(home, id)))) return;
  await writeJson(envelopeFile(home, id), envelope, { mode: 0o600 });
  return id;
}

const underWay = new Map<string, Promise<Outcome>>();

export const noticeDeliverer = (home: Home): Deliverer => ({
  async pending() {
    const ids = await listFolder(join(home.dir, 'notices', 'pending'));
    const onFile = await Promise.all(ids.map((id) => exists(envelopeFile(home, id))));
    return ids.filter((_id, index) => onFile[index]);
  },
  policy: async () => NOTICE_POLICY,
  deliver(id, attempt) {
    const work = underWay.get(id) ?? sendPending(home, id, attempt).finally(() => underWay.delete(id));
    underWay.set(id, work);
    return work;
  },
});

function envelopeOf(
  id: string,
  { event, title, text, data }: Notice,
  { config, root, record, runDir, ...sender }: Sender,
): Envelope {
  const env = withVariables(sender.env, config.env ?? {});
  const mask = new Mask(secretsIn(env, config));
  const message = {
    id,
    event,
    project: basename(root),
    time: new Date().toISOString(),
    title: plainText(mask.text(title), 200),
    text: plainText(mask.text(text), 2500),
    data: mask.value(data),
  };
  return {
    format: 1,
    message,
    settings: config.notify ?? notifySchema.parse({}),
    command: config.notify_command,
    env,
    proxyEnv: proxyVariables(sender.env),
    root,
    record,
    runDir,
  };
}

async function sendPending(home: Home, id: string, attempt: Attempt): Promise<Outcome> {
  const envelope = await unlessDamaged(
    readStored<Envelope>(envelopeFile(home, id), 'Its notice is given up.'),
    (problem) => {
      logError(problem);
      return rm(pendingDir(home, id), { recursive: true, force: true });
    },
  );
  if (!envelope) return { status: 'not-needed' };
  const problems: string[] = [];
  if (!(await exists(receiptFile(home, id)))) {
    const step = stepJobs({ dir: pendingDir(home, id) });
    // Each channel's result is saved, so that retrying the webhook does not log another channel's failure again.
    const ends = await Promise.allSettled(
      Object.entries(await channelsOf(envelope)).map(([name, send]) =>
        step.once(`end-${digestOf(name).slice(0, 8)}`, async () => {
          const problem = await send(step, attempt).catch((error: unknown) =>
            error instanceof TryLater ? Promise.reject(error) : messageOf(error),
          );
          return problem ? [await logFailure(envelope, name, problem)] : [];
        }),
      ),
    );
    for (const end of ends) {
      if (end.status === 'fulfilled') problems.push(...end.value);
      else if (!(end.reason instanceof TryLater)) throw end.reason;
      else return { status: 'later', waitMs: end.reason.waitMs > attempt.waitMs ? end.reason.waitMs : undefined };
    }
    const { time, event, title } = envelope.message;
    await writeJson(receiptFile(home, id), { format: 1, time, event, title, problems });
  }
  await rm(pendingDir(home, id), { recursive: true, force: true });
  return { status: problems.length > 0 ? 'needs-person' : 'delivered' };
}

async function logFailure(
  { message: { id, title }, settings, env, record }: Envelope,
  channel: string,
  problem: string,
): Promise<string> {
  const message = new Mask(secretsIn(env, { notify: settings })).text(`${channel} failed for "${title}": ${problem}`);
  const key = digestOf(`${id} ${channel}`).slice(0, 16);
  const time = new Date().toISOString();
  if (record && (await exists(record)))
    await appendEntries(record, [{ format: 1, key, time, event: 'notice-failed', tone: 'warn', message }]).catch(
      logError,
    );
  else console.error(message);
  return message;
}
