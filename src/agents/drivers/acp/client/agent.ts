// The agent's process, and the connection to it.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { messageOf } from '../../../../platform/errors.js';
import { withNodeOptions } from '../../../hooks/node-options.js';
import { withCause } from '../../program.js';
import { AUTH_REQUIRED } from '../classify.js';
import { knownAgent } from '../known.js';
import type { Failure } from '../stream.js';

const EXIT_MS = 500;
const STDERR_KEPT = 2000;

export class AgentFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export class Agent {
  onUpdate: (update: acp.SessionUpdate) => void = () => {};
  onPermission: (request: acp.RequestPermissionRequest) => Promise<acp.RequestPermissionOutcome> = async () => ({
    outcome: 'cancelled',
  });
  /** Called with a failed request that the agent has logged, and may be about to try again. */
  onLoggedError: (message: string) => void = () => {};

  private readonly child: ChildProcessWithoutNullStreams;
  private readonly connection: acp.ClientConnection;
  private readonly exit: Promise<string>;
  private stderr = '';
  private hasSpoken = false;
  private asksForLogin = false;

  /** With `isQuiet`, its stderr is shown only as the cause of a failure. */
  constructor(
    [program = '', ...args]: string[],
    private readonly isQuiet: boolean,
  ) {
    const errorLog = knownAgent([program, ...args])?.errorLog;
    // On a terminal it gets its own process group, so that Ctrl-C cancels its prompt and does not end it.
    this.child = spawn(program, args, { env: withNodeOptions(process.env), detached: isQuiet });
    this.exit = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(`could not be started (${error.message})`));
      this.child.on('exit', (code, signal) => resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`));
    });
    process.on('exit', () => this.child.kill('SIGKILL'));
    // A command that the agent left running may hold its stdout open.
    void this.exit.then(() => sleep(EXIT_MS)).then(() => this.connection.close());
    this.child.stdin.on('error', () => {});
    createInterface(this.child.stderr).on('line', (line) => {
      this.log(line);
      const logged = errorLog?.exec(line)?.[1];
      if (logged) this.onLoggedError(logged);
    });
    const stream = acp.ndJsonStream(
      Writable.toWeb(this.child.stdin) as WritableStream<Uint8Array>,
      Readable.toWeb(Readable.from(this.messages())) as ReadableStream<Uint8Array>,
    );
    this.connection = acp
      .client({ name: 'storyrun' })
      .onNotification('session/update', ({ params }) => this.onUpdate(params.update))
      .onRequest('session/request_permission', async ({ params }) => ({ outcome: await this.onPermission(params) }))
      .connect(stream);
  }

  /** Makes requests of the agent. Throws an AgentFailure if it answers with an error, or ends. */
  async ask<T>(during: Failure['during'], requests: (agent: acp.ClientContext) => Promise<T>): Promise<T> {
    try {
      return await requests(this.connection.agent);
    } catch (error) {
      if (error instanceof AgentFailure) throw error;
      if (this.asksForLogin)
        throw new AgentFailure({ during, code: AUTH_REQUIRED, message: 'It asks for a login in a browser.' });
      if (error instanceof acp.RequestError) {
        const details = error.data && JSON.stringify(error.data) !== '{}' ? ` ${JSON.stringify(error.data)}` : '';
        throw new AgentFailure({ during, code: error.code, message: error.message + details });
      }
      const end = await Promise.race([this.exit, sleep(EXIT_MS, `broke off (${messageOf(error)})`)]);
      // A crash says nothing about the model or the saved conversation.
      throw new AgentFailure({ during: 'start', message: withCause(`The agent ${end}`, this.stderr) });
    }
  }

  /** Ends the agent. Returns the signal that had killed it before, if one had. */
  async close(): Promise<NodeJS.Signals | null> {
    const { signalCode } = this.child;
    this.child.stdin.end();
    if (!(await Promise.race([this.exit, sleep(EXIT_MS)]))) this.child.kill('SIGTERM');
    await Promise.race([this.exit, sleep(EXIT_MS)]);
    return signalCode;
  }

  /** Agents also print banners and questions on stdout, which are no messages. */
  private async *messages(): AsyncGenerator<Buffer> {
    for await (const line of createInterface(this.child.stdout)) {
      if (line.trimStart().startsWith('{')) {
        this.hasSpoken = true;
        yield Buffer.from(`${line}\n`);
      } else if (!this.hasSpoken && /authori[sz]e|authori[sz]ation code/i.test(line)) {
        this.asksForLogin = true;
        return;
      } else this.log(line);
    }
  }

  private log(line: string): void {
    this.stderr = `${this.stderr}${line}\n`.slice(-STDERR_KEPT);
    if (!this.isQuiet) process.stderr.write(`${line}\n`);
  }
}
