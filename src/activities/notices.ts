import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Config } from '../core/config.js';
import { messageOf } from '../core/errors.js';
import { withVariables } from '../core/gates/variables.js';
import { Mask } from '../core/mask.js';
import { notifySchema, plainText, type Notice } from '../core/notices.js';
import { proxyVariables } from '../core/proxy.js';
import { secretsIn } from '../core/secrets.js';
import { digestOf } from '../core/text.js';
import { exists, listFolder, writeJson } from '../host/files.js';
import type { Home } from '../host/home.js';
import type { Env } from '../host/jobs/job.js';
import { channelsOf, type Envelope } from '../host/notices/channels.js';
import { appendEntries } from '../host/runs/record.js';
import { stepContext } from '../host/step.js';
import { readStored, unlessDamaged } from '../host/stored.js';

// A notice waits in notices/pending/<id>/ until every channel has had it. Its receipt, in notices/sent/, then keeps
// it from being sent again.

/** Whose notice it is. */
export interface Sender {
  config: Partial<Pick<Config, 'notify' | 'notify_command' | 'env'>>;
  /** The shell's environment. */
  env: Env;
  /** The project's folder, where `notify_command` runs. */
  root: string;
  /** For a run's notice: its record, where a failure is logged. */
  record?: string;
  runDir?: string;
}

const pendingDir = (home: Home, id: string): string => join(home.dir, 'notices', 'pending', id);
const envelopeFile = (home: Home, id: string): string => join(pendingDir(home, id), 'envelope.json');
const receiptFile = (home: Home, id: string): string => join(home.dir, 'notices', 'sent', `${id}.json`);
const complain = (error: unknown): void => console.error(`A notice could not be sent: ${messageOf(error)}`);

const underWay = new Map<string, Promise<void>>();

/** Returns once the notice is on file, and sends it in the background. Never throws. Calling it again sends nothing. */
export async function sendNotice(home: Home, notice: Notice, sender: Sender): Promise<void> {
  const id = digestOf(notice.key).slice(0, 24);
  try {
    const envelope = envelopeOf(id, notice, sender);
    if (!envelope.settings.on.includes(notice.event) || Object.keys(await channelsOf(envelope)).length === 0) return;
    // In this order, since the receipt is written before the envelope goes.
    if (!(await exists(envelopeFile(home, id)))) {
      if (await exists(receiptFile(home, id))) return;
      await writeJson(envelopeFile(home, id), envelope, { mode: 0o600 });
    }
    void deliver(home, id);
  } catch (error) {
    complain(error);
  }
}

/** For a worker that starts. Settles when all that was pending has been sent or given up. */
export async function resumeNotices(home: Home): Promise<void> {
  const ids = await listFolder(join(home.dir, 'notices', 'pending')).catch(() => []);
  await Promise.all(ids.map((id) => deliver(home, id)));
}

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

function deliver(home: Home, id: string): Promise<void> {
  const work =
    underWay.get(id) ??
    sendPending(home, id)
      .catch(complain)
      .finally(() => underWay.delete(id));
  underWay.set(id, work);
  return work;
}

async function sendPending(home: Home, id: string): Promise<void> {
  const envelope = await unlessDamaged(
    readStored<Envelope>(envelopeFile(home, id), 'Its notice is given up.'),
    (problem) => {
      complain(problem);
      return rm(pendingDir(home, id), { recursive: true, force: true });
    },
  );
  if (!envelope) return;
  if (!(await exists(receiptFile(home, id)))) {
    const step = stepContext({ dir: pendingDir(home, id) });
    const problems = await Promise.all(
      Object.entries(await channelsOf(envelope)).map(async ([name, send]) => {
        const problem = await send(step).catch(messageOf);
        return problem ? [await logFailure(envelope, name, problem)] : [];
      }),
    );
    const { time, event, title } = envelope.message;
    await writeJson(receiptFile(home, id), { format: 1, time, event, title, problems: problems.flat() });
  }
  await rm(pendingDir(home, id), { recursive: true, force: true });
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
      complain,
    );
  else console.error(message);
  return message;
}
