// Drives the pure state machine with made-up outcomes. No server, git or process is involved.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { checkOutputs } from '../../src/agents/outputs/check.js';
import { next, planNow } from '../../src/flows/index.js';
import { configSchema } from '../../src/project/config/schema.js';
import { pipelineSchema, stageNamed } from '../../src/project/pipelines/schema.js';
import { narrate } from '../../src/reporting/log/narrate.js';
import { citationOf } from '../../src/run/findings/ledger.js';
import { initialState, invalidFieldIn } from '../../src/run/state/state.js';
import { holdOf, statusOf } from '../../src/run/state/status.js';
import { asTakenBy } from '../../src/run/transitions/fallback.js';
import { requiredAtEnd } from '../../src/run/transitions/turns.js';
import { SAMPLE_CONFIG, sampleStory } from '../support/sample.js';

export const PRECEDENT = { path: 'docs/architecture.md', quote: 'joins its words with dashes' };
const SHIPPED = parse(readFileSync(new URL('../../pipelines/story.yaml', import.meta.url), 'utf8'));
const EXAMPLES = { source: 'src/slug.js', tests: 'test/a.test.js', documents: 'docs/architecture.md' };
const MET = [{ criterion: 1, met: true, evidence: 'Seen.' }];

export const finding = (more = {}) => ({
  about: 'change',
  title: 'An empty title throws',
  body: 'slug() fails on an empty title.',
  category: 'correctness',
  severity: 2,
  confidence: 'high',
  paths: ['src/slug.js'],
  ...more,
});
export const fix = (more = {}) => ({ needs: 'behaviour', paths: ['src/slug.js'], required: 'It is fixed.', ...more });
export const choice = (precedent: object | undefined) => ({
  decision: 'Use dashes.',
  precedent,
  reasoning: 'As elsewhere.',
  confidence: 'high',
  cost_of_mistake: 'low',
});
export const passes = (more = {}) => ({ 'verdict.json': { status: 'passed', criteria: MET, ...more } });
export const fails = (more = {}) =>
  passes({
    status: 'failed',
    category: 'implementation',
    issues: [{ location: 'src/slug.js', problem: 'It is wrong.', required: 'It is right.' }],
    ...more,
  });
export const finds = (...findings: object[]) => ({ 'findings.json': { findings } });
export const rules = (ruling: string) => ({ 'ruling.json': { ruling, reason: 'Having read it.' } });
export const disputes = (point = 1) => ({ 'notes.json': { disputes: [{ point, reason: 'It is right already.' }] } });

const HONEST = {
  'summary.md': 'Done.',
  'tests.json': { covers: [{ criterion: 1, files: ['test/a.test.js'] }] },
  ...finds(),
  ...passes(),
  ...rules('upheld'),
};

export const newState = (more = {}) =>
  initialState({
    id: 'story-001',
    title: 'Slugs drop accents',
    nonce: 'nonce',
    workflowId: 'slugs/story-001',
    where: { root: '/slugs', top: '/slugs', record: '/record', dir: '/run', worktree: '/worktree' },
    plan: 'p',
    allowRed: false,
    base: 'base',
    baseRef: 'main',
    branch: 'story/story-001',
    startedAt: 1_000_000,
    ...more,
  });

/** A script has, for each stage and for `gates`, its calls in order: files to write, and `ending`, `cost` or `ms`. */
export class Simulator {
  plan;
  state;
  now = 1_000_000;
  /** The stages that had a turn, in order. */
  turns: string[] = [];
  /** The stages whose work the project's checks ran on, in order. */
  checked: string[] = [];
  lines: string[] = [];
  briefs: string[] = [];
  delivered: string | undefined;
  onChange = (_before, _after) => {};
  script;
  #trees = 0;

  constructor(script = {}, { config = {}, story = {}, pipeline = {} } = {}) {
    this.script = structuredClone(script);
    this.plan = {
      story: { ...sampleStory('story-001'), ...story },
      config: configSchema.parse({ ...SAMPLE_CONFIG, tests_dir: ['test/'], ...config }),
      pipeline: { ...pipelineSchema.parse({ ...SHIPPED, ...pipeline }), name: 'story' },
      pipelines: ['story', 'refactor'],
    };
    this.state = newState();
    this.send({ type: 'start' });
  }

  get status() {
    return statusOf(this.state);
  }
  get code() {
    return holdOf(this.state)?.code;
  }
  get ends() {
    return this.state.ledger.map(({ end }) => (end ? [end.kind, end.ground].filter(Boolean).join(' ') : 'open'));
  }

  send(happened) {
    const event = { ...happened, at: (this.now += 1000) };
    const before = this.state;
    this.state = JSON.parse(JSON.stringify(next(before, event, this.plan)));
    // Every state that the rules can reach has to be one that a workflow may start from.
    const misfit = invalidFieldIn(this.state);
    if (misfit) throw new Error(`The state's ${misfit} does not fit its schema.`);
    this.lines.push(...narrate(before, event, this.state, this.plan).map(({ message }) => message));
    this.onChange(before, this.state);
    return this;
  }

  resume(more = {}) {
    return this.send({ type: 'resume', plan: 'p', changes: [], rework: false, ...more });
  }

  /** Does steps until the run stops, or until `stop` says so of a step that is due. */
  run(stop = (_step) => false) {
    for (let count = 0; this.state.steps.length > 0 && !stop(this.state.steps[0]); count++) {
      if (count > 2000) throw new Error('The run does not end.');
      const [step] = this.state.steps;
      this.send({ activeMs: 0, ...this.outcomeOf(step), step: step.id });
    }
    return this;
  }

  #scripted(name: string) {
    return (typeof this.script === 'function' ? this.script(name, this.state) : this.script[name]?.shift()) ?? {};
  }

  outcomeOf(step) {
    const { tree, base, stageStart, published, candidate, ledger } = this.state;
    switch (step.kind) {
      case 'prepare':
        return {
          type: 'prepared',
          base,
          tree: tree ?? 'tree-0',
          stageStart,
          edited: [],
          tip: published,
          setup: null,
          ...this.#scripted('prepare'),
        };
      case 'baseline':
        return {
          type: 'baselined',
          baseline: { status: 'green', summary: '', evidence: [], ...this.#scripted('baseline') },
        };
      case 'turn':
        return this.#turn(step);
      case 'join':
        return { type: 'joined', tree: this.#joined(), strayed: false, strays: [], ...this.#scripted('join') };
      case 'check-stage':
        this.checked.push([step.stage, ...step.others].join('+'));
        return { type: 'stage-checked', failures: this.#failures(step) };
      case 'put-back':
        return { type: 'put-back', tree: step.onto ?? tree };
      case 'candidate':
        return { type: 'candidate-made', tree, candidate: { commit: `commit of ${tree}`, signing: 'off', gates: [] } };
      case 'gates': {
        const { status = 'green', ms = 0, changed = [], red = [], ...more } = this.#scripted('gates');
        const gates = [{ gate: 'suite', status, summary: 'The suite.', evidence: [] }];
        if (changed.length > 0) gates.push({ gate: 'expectations', status: 'unproven', summary: '', evidence: [] });
        gates.push(...red.map((gate) => ({ status: 'red', summary: 'It is red.', evidence: [], ...gate })));
        const expectations = changed.map((id) => ({ id, file: id, detail: '' }));
        return {
          type: 'gated',
          activeMs: ms,
          proof: { gates, criteria: [], expectations, warnings: [], excused: [], ...more },
        };
      }
      case 'file': {
        const due = ledger.filter(({ end, brief }) => !brief && (end?.kind === 'filed' || end?.filed));
        this.briefs.push(...due.map(({ id }) => id));
        return { type: 'filed', briefs: Object.fromEntries(due.map(({ id }) => [id, `key-${id}`])) };
      }
      case 'deliver':
        this.delivered = candidate.commit;
        return { type: 'delivered', commit: candidate.commit, tree };
      default:
        return { type: 'saved', tree, published };
    }
  }

  #joined() {
    const { tree, beside } = this.state;
    return beside.tree === beside.start ? tree : beside.tree;
  }

  /** A script's `checks` has, for each run of them, the `files` that a failing linter names. */
  #failures(step) {
    const { files } = this.#scripted('checks');
    const since = this.state.stageChecks.failures[0]?.since ?? step.stage;
    return files ? [{ command: 'lint', summary: 'The check `lint` failed.', tail: [], files, since }] : [];
  }

  #turn(step) {
    const stage = stageNamed(this.plan.pipeline, step.stage);
    const {
      ending = { kind: 'finished' },
      cost = 1,
      ms = 0,
      by,
      tokens,
      subscription,
      denied,
      isIdle,
      paths = isIdle ? [] : stage.writes.slice(0, 1).map((area) => EXAMPLES[area]),
      ...written
    } = this.#scripted(step.stage);
    const files = Object.entries({ ...HONEST, ...written }).map(([name, value]) => [name, JSON.stringify(value)]);
    this.turns.push(step.stage);
    const conversation = asTakenBy(step, by).resumes?.conversation ?? `talk-${step.id}`;
    return {
      type: 'turn-ended',
      activeMs: ms,
      by,
      report: { ending, conversation, costUsd: cost, tokens, subscription, denied, usage: null },
      tree:
        stage.writes.length > 0 && !isIdle
          ? `tree-${++this.#trees}`
          : (step.beside ? this.state.beside : this.state).tree,
      changes: paths.map((path) => ({ path, kind: 'modified' })),
      strayed: false,
      touched: ['src/slug.js'],
      precedents: [citationOf(PRECEDENT)],
      heard: this.state.messages.length,
      retryAt: this.now + 60_000,
      outputs:
        ending.kind === 'finished'
          ? checkOutputs(
              requiredAtEnd(this.state, stage, planNow(this.state, this.plan)),
              Object.fromEntries(files),
              () => true,
            )
          : undefined,
    };
  }
}

export const play = (script = {}, settings = {}) => new Simulator(script, settings).run();
export const WRITERS = ['implementer', 'tester', 'documenter'];
export const JUDGES = ['inspector', 'verifier'];
