// Takes one story through its faults, as a person would who gives a command only when nothing else can help.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { identify, isAlive, processTable } from '../../dist/platform/processes/processes.js';
import { waitUntil } from '../../dist/platform/processes/wait-until.js';
import { audit } from './audit.js';
import { strike } from './faults.js';
import { EXPECTED, STORY } from './scene.js';

const POLL_MS = 100;
const STALL_MS = 600_000;
/** The engine gives up on a command that it has lost more often than this in a row. */
const MOST_LOSSES_IN_A_STEP = 3;

export class Ordeal {
  landed = [];
  /** From a kill of the worker or the server until a worker had the run in hand again. */
  recoveriesMs = [];
  #struck = [];
  #cli;
  #progress = { reached: -1, at: 0 };

  constructor(scene, say) {
    this.scene = scene;
    this.say = say;
  }

  /** Gives the problems. */
  async run(faults) {
    const { scene } = this;
    let last;
    for (const fault of faults) {
      if (last && !fault.hasty) await this.#recovery(last);
      await this.#until(() => scene.milestones() >= fault.at);
      await sleep(fault.delayMs);
      last = (await this.#inflict(fault)) ?? last;
    }
    await this.#until(() => false);
    const struck = this.#struck.map(({ pid }) => pid);
    return [...audit(scene.evidence(), struck, EXPECTED), ...(await this.#leftovers())];
  }

  async #inflict(fault) {
    const { scene } = this;
    const mayEndJob = ['kill supervisor', 'kill everything'].includes(fault.kind);
    if (fault.kind.endsWith(' cli')) this.#giveCommand();
    let done;
    await this.#until(async () => {
      const step = scene.state()?.steps[0];
      const losses = this.#struck.filter((job) => job.step === step?.id).length;
      if (mayEndJob && losses >= MOST_LOSSES_IN_A_STEP) return false;
      const struck = await strike(scene, fault, this.#cli);
      if (!struck) return false;
      this.#struck.push(...struck.map(({ pid }) => ({ pid, step: step?.id })));
      this.landed.push(fault.kind);
      this.say(`${fault.kind} in ${step?.stage ?? step?.kind ?? 'no step'}, at milestone ${scene.milestones()}`);
      return (done = { kind: fault.kind, at: Date.now() });
    });
    return done;
  }

  async #recovery({ kind, at }) {
    const isTimed = ['kill worker', 'kill server'].includes(kind) && this.scene.holder('keeper');
    await this.#until(() => this.scene.lastMoved() > at && this.scene.holder('server'));
    if (isTimed) this.recoveriesMs.push(Date.now() - at);
  }

  #giveCommand() {
    if (this.#cli && isAlive(this.#cli)) return;
    const child = this.scene.command(this.scene.state() ? 'wait' : 'run', STORY);
    child.on('exit', (code) => code && this.say(`the command exited with ${code}`));
    this.#cli = identify(child.pid);
  }

  /** Returns when the condition holds or the story has completed, and throws when it has stopped or stands still. */
  async #until(condition) {
    const { scene } = this;
    for (; ; await sleep(POLL_MS)) {
      const state = scene.state();
      if (state?.completed) return;
      if (state?.hold && state.hold.status !== 'paused') throw new Error(`The run stopped: ${state.hold.message}`);
      const reached = scene.milestones();
      if (reached > this.#progress.reached) this.#progress = { reached, at: Date.now() };
      if (Date.now() - this.#progress.at > STALL_MS) throw new Error('The run stands still.');

      const isDown = !scene.holder('keeper') && !(scene.holder('worker') && scene.holder('server'));
      if (isDown || !state?.revision) this.#giveCommand();
      if (await condition()) return;
    }
  }

  async #leftovers() {
    const { scene } = this;
    const problems = [];
    const hasJobs = () =>
      scene.supervisors().length > 0 || processTable.withEnv(`STORYRUN_OUTPUTS=${scene.home.dir}`).length > 0;
    if (!(await waitUntil(60_000, () => !hasJobs()))) problems.push('A job outlived the run.');
    if (this.#cli && !(await waitUntil(120_000, () => !isAlive(this.#cli))))
      problems.push('The command never returned.');
    await once(scene.command('down'), 'exit');
    if (!(await waitUntil(60_000, () => scene.processes().length === 0)))
      problems.push(`Processes are left: ${scene.processes().map(({ pid }) => pid)}.`);
    return problems;
  }
}
