// Keeps what people and agents wrote out of Temporal, and keeps forged payloads out of workflows and activities.
//
// A payload's `private` part goes to an owner-only file in the run's folder, named by its digest, and only that name is
// sent. Another client can neither read such a file nor make one, so the digest does the work of a signature too.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Payload, PayloadCodec } from '@temporalio/common';
import { readTextIfExists, writeText } from '../../platform/files/files.js';
import type { Home } from '../../platform/home.js';
import { isMap, parseJson } from '../../platform/json.js';
import { digestOf } from '../../platform/text.js';
import type { RequestEnvelope, Signed } from '../handle/remote-requests.js';
import { readKey } from '../handle/shared-key.js';
import { verifySigned } from '../handle/sign.js';
import type { SentRequest } from '../protocol.js';
import { holdsRun, payloadsDir, runDirOf } from './store.js';

/** This marks a local activity's input, which goes from this process back to this process. */
const OWN_MARK = randomUUID();

function valueOf({ metadata, data }: Payload): unknown {
  const isJson = Buffer.from(metadata?.encoding ?? []).toString() === 'json/plain';
  return isJson ? parseJson(Buffer.from(data ?? []).toString()) : undefined;
}

const payloadOf = (value: unknown): Payload =>
  value === undefined
    ? { metadata: { encoding: Buffer.from('binary/null') } }
    : { metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from(JSON.stringify(value)) };

export function runCodec(home: Home): PayloadCodec {
  async function encode(payload: Payload): Promise<Payload> {
    const value = valueOf(payload);
    if (!isMap(value) || !isMap(value.private)) return payload;
    const { private: body, isLocal, ...clear } = value;
    if (isLocal) return payloadOf({ private: body, mark: OWN_MARK });

    const [dir, text] = [runDirOf(home.dir, String(body.run)), JSON.stringify(body)];
    // A run that has been removed must not come back as a folder of payloads.
    if (!dir || !(await holdsRun(dir))) return payloadOf(clear);
    const digest = digestOf(text);
    const file = join(payloadsDir(dir), `${digest}.json`);
    if ((await readTextIfExists(file)) !== text) await writeText(file, text, { mode: 0o600 });
    return payloadOf({ ...clear, sealed: `${body.run}@${digest}` });
  }

  async function fromFile(name: unknown): Promise<unknown> {
    const [, run = '', digest] = (typeof name === 'string' && /^(.{1,255})@([0-9a-f]{64})$/.exec(name)) || [];
    const dir = runDirOf(home.dir, run);
    const text = dir && (await readTextIfExists(join(payloadsDir(dir), `${digest}.json`)));
    return text && digestOf(text) === digest ? JSON.parse(text) : undefined;
  }

  async function fromAnotherMachine(signed: unknown): Promise<SentRequest['private']> {
    const key = await readKey(home).catch(() => undefined);
    const envelope = key ? verifySigned<RequestEnvelope>(key, 'letter', signed) : undefined;
    if (envelope?.format !== 1) return undefined;
    return {
      run: envelope.workflowId,
      execution: envelope.execution,
      id: (signed as Signed).id,
      request: envelope.wish,
    };
  }

  /** What is malformed reads as undefined. An error here would let one bad signal jam its run for ever. */
  async function decode(payload: Payload): Promise<Payload> {
    const value = valueOf(payload);
    if (!isMap(value)) return payloadOf(value);
    if (value.mark === OWN_MARK) return payloadOf({ private: value.private });
    const body = await ('signed' in value ? fromAnotherMachine(value.signed) : fromFile(value.sealed));
    return payloadOf({ ...value, isLocal: undefined, private: body });
  }

  return {
    encode: (payloads) => Promise.all(payloads.map(encode)),
    decode: (payloads) => Promise.all(payloads.map(decode)),
  };
}
