// Drives a build's state machine with made-up outcomes. No server, git or process is involved.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { checkOutputs } from '../../src/agents/outputs/check.js';
import { buildRecordOf } from '../../src/build/report.js';
import { next, planNow } from '../../src/flows/index.js';
import { configSchema } from '../../src/project/config/schema.js';
import { stageNamed, stageSchema } from '../../src/project/pipelines/schema.js';
import { narrate } from '../../src/reporting/log/narrate.js';
import { newBuild } from '../../src/run/state/build.js';
import { invalidFieldIn } from '../../src/run/state/state.js';
import { holdOf, statusOf } from '../../src/run/state/status.js';
import { requiredAtEnd } from '../../src/run/transitions/turns.js';
import { newState } from '../story/simulator.js';
import { agrees, contract, scores, spec } from './samples.js';

const ROLES = parse(readFileSync(new URL('../../pipelines/roles/build.yaml', import.meta.url), 'utf8'));
const HONEST = {
  'summary.md': 'Done.',
  ...spec('Greet'),
  ...contract(),
  ...agrees,
  ...scores({ design_quality: 9, originality: 9, usability: 9 }),
};

/** A script has, for each role and for `prepare` and `check`, its calls in order. Later calls do honest work. */
export class BuildSimulator {
  plan;
  state;
  script;
  /** The steps that were done, in order: a turn by its role, any other by its kind. */
  done: string[] = [];
  lines: string[] = [];
  #now = 0;
  #trees = 0;

  constructor(script = {}, { yes = true, inPlace = false, config = {}, ...build } = {}) {
    this.script = structuredClone(script);
    const parsed = configSchema.parse({ test_command: 'npm test', ...config, build });
    this.plan = {
      story: { story: { id: 'build-001', title: 'Greet people' }, acceptance_criteria: [] },
      config: parsed,
      pipeline: { name: 'build', stages: ROLES.stages.map((stage) => stageSchema.parse(stage)), routes: {}, gates: {} },
      pipelines: [],
      build: { goal: 'Greet people', settings: parsed.build, flags: {}, yes },
    };
    this.state = newState({
      kind: 'build',
      build: newBuild({ origin: 'base', inPlace, firstSprint: 1 }),
      ...{ id: 'build-001', title: 'Greet people', branch: 'build/build-001' },
    });
    this.send({ type: 'start' });
  }

  get status() {
    return statusOf(this.state);
  }
  get hold() {
    return holdOf(this.state);
  }
  get sprints() {
    return this.state.build.sprints;
  }
  get starts() {
    return this.sprints[0].attempts.map(({ start }) => start);
  }
  get record() {
    return buildRecordOf(this.state, this.plan);
  }
  get report() {
    return JSON.parse(this.record['report.json']);
  }
  count(name: string) {
    return this.done.filter((other) => other === name).length;
  }

  send(happened) {
    const event = { ...happened, at: (this.#now += 1000) };
    const before = this.state;
    this.state = JSON.parse(JSON.stringify(next(before, event, this.plan)));
    expect(invalidFieldIn(this.state)).toBeUndefined();
    this.lines.push(...narrate(before, event, this.state, this.plan).map(({ message }) => message));
    return this;
  }

  resume(more = {}) {
    return this.send({ type: 'resume', plan: 'p', changes: [], rework: false, ...more }).run();
  }

  approve(changes?: string) {
    return this.send({ type: 'approve', changes }).run();
  }

  /** Does steps until the build stops, or until the one named `stop` is due. */
  run(stop?: string) {
    for (let [step] = this.state.steps; step; [step] = this.state.steps) {
      const name = step.kind === 'turn' ? step.stage : step.kind;
      if (name === stop) break;
      if (this.done.push(name) > 2000) throw new Error('The build does not end.');
      this.send({ activeMs: 0, ...this.#outcomeOf(step, this.script[name]?.shift() ?? {}), step: step.id });
    }
    return this;
  }

  #outcomeOf(step, told) {
    const { tree, base, parent, stageStart, published, build } = this.state;
    const sprint = build.sprints[build.at];
    switch (step.kind) {
      case 'prepare':
        return { type: 'prepared', base, tree: tree ?? 'tree-0', stageStart, edited: [], tip: published, ...told };
      case 'baseline':
        return { type: 'baselined', baseline: { status: 'green', summary: '', evidence: [] } };
      case 'turn':
        return this.#turn(step, told);
      case 'candidate':
        return { type: 'candidate-made', tree, candidate: { commit: `commit of ${tree}`, signing: 'off', gates: [] } };
      case 'check': {
        const { suite = 'green', fails, environment, changed = [], warnings = [], passedBefore } = told;
        const gates = [{ gate: 'suite', status: suite, summary: 'The suite ran.', evidence: ['not ok 1'] }];
        const expectations = changed.map((id) => ({ id, file: id, detail: 'It fails.' }));
        if (changed.length > 0)
          gates.push({ gate: 'expectations', status: 'unproven', summary: 'Changed.', evidence: [] });
        const checks = build.sprints
          .filter((other) => other.status === 'passed' || other === sprint)
          .map(({ number }) => ({
            sprint: number,
            name: 'hello',
            passed: number !== fails,
            passedBefore,
            output: 'exit 7',
            screenshots: [],
          }));
        return { type: 'checked', proof: { gates, expectations, warnings, environment }, checks };
      }
      case 'start-over':
        return { type: 'started-over', tree: `tree of ${parent}` };
      case 'close-sprint':
        return { type: 'sprint-closed', commit: `sprint-${sprint.number}`, tree, isLast: step.isLast };
      case 'finish':
        return { type: 'finished' };
      default:
        return { type: 'saved', tree, published };
    }
  }

  #turn(step, { ending = { kind: 'finished' }, ms = 0, cost = 1, ...written }) {
    const stage = stageNamed(this.plan.pipeline, step.stage);
    const files = Object.entries({ ...HONEST, ...written }).map(([name, value]) => [name, JSON.stringify(value)]);
    const required = requiredAtEnd(this.state, stage, planNow(this.state, this.plan));
    return {
      type: 'turn-ended',
      activeMs: ms,
      report: { ending, costUsd: cost },
      tree: stage.writes.length > 0 ? `tree-${++this.#trees}` : this.state.tree,
      changes: [],
      heard: 0,
      retryAt: this.#now,
      outputs: ending.kind === 'finished' ? checkOutputs(required, Object.fromEntries(files), () => true) : undefined,
    };
  }
}

export const play = (script = {}, settings = {}) => new BuildSimulator(script, settings).run();
