import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { readFile, realpath, stat } from 'node:fs/promises';
import { causeOf } from '../../platform/errors.js';
import { orIfMissing, readTail } from '../../platform/files/files.js';
import { clip, printable } from '../../platform/text.js';
import type { AppCheck } from '../../project/app-checks.js';
import type { CheckOutcome } from './job-files.js';

type CheckWith<K extends string> = Extract<AppCheck, Record<K, unknown>>;

const SHOWN_BYTES = 2000;
export const SEARCHED_BYTES = 20_000_000;
const REPLY_MS = 60_000;

function outcomeOf(
  description: string,
  faults: (string | false)[],
  text: string,
  contains: string | string[] = [],
): CheckOutcome {
  // Many programs colour their output under CI.
  const plain = printable(text);
  const missing = [contains].flat().filter((wanted) => !text.includes(wanted) && !plain.includes(wanted));
  const all = [...faults.filter(Boolean), ...missing.map((wanted) => `Expected the text ${JSON.stringify(wanted)}.`)];
  return { passed: all.length === 0, output: [description.trimEnd(), ...all].join('\n'), screenshots: [] };
}

export async function checkCommand(
  { command, exit_code = 0, contains }: CheckWith<'command'>,
  log: string,
): Promise<CheckOutcome> {
  const output = openSync(log, 'w');
  const [code, signal] = (await once(
    spawn('/bin/sh', ['-c', command], { stdio: ['ignore', output, output] }),
    'exit',
  )) as unknown[];
  const description = `$ ${command}\n${(await readTail(log, SHOWN_BYTES)).trimEnd()}\n[exit ${code ?? signal}]`;
  return outcomeOf(
    description,
    [code !== exit_code && `Expected exit ${exit_code}.`],
    await readTail(log, SEARCHED_BYTES),
    contains,
  );
}

export async function checkFile({ file, contains }: CheckWith<'file'>): Promise<CheckOutcome> {
  const path = await orIfMissing(realpath(file), '');
  const stats = path.startsWith(`${process.cwd()}/`) ? await stat(path) : undefined;
  if (!stats?.isFile()) return outcomeOf(`${file} is not a file in the project.`, ['Expected it to exist.'], '');
  return outcomeOf(`${file} exists (${stats.size} bytes).`, [], contains ? await readFile(path, 'utf8') : '', contains);
}

export async function checkRequest(
  { request, status, contains }: CheckWith<'request'>,
  url: string,
): Promise<CheckOutcome> {
  const { method = 'GET', path } = request;
  const headers = new Headers(request.headers);
  const isJson = request.body !== undefined && typeof request.body !== 'string';
  if (isJson && !headers.has('content-type')) headers.set('content-type', 'application/json');
  const body = isJson ? JSON.stringify(request.body) : (request.body as string | undefined);
  const asked = `> ${method} ${path} ${clip(body ?? '', 500)}`.trimEnd();
  try {
    // A redirect is a reply like any other. Followed, it could lead off this machine.
    const reply = await fetch(url + path, {
      method,
      headers,
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(REPLY_MS),
    });
    const text = await reply.text();
    const isRight = status === undefined ? reply.ok : reply.status === status;
    return outcomeOf(
      `${asked}\n< ${reply.status}\n${clip(text, SHOWN_BYTES)}`,
      [!isRight && `Expected status ${status ?? '2xx'}.`],
      text,
      contains,
    );
  } catch (error) {
    return outcomeOf(asked, [`No reply: ${causeOf(error)}`], '');
  }
}
