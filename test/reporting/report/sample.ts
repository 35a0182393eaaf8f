import { initialState } from '../../../src/run/state/state.js';

export const where = {
  root: '/home/ada/shop',
  top: '/home/ada/shop',
  record: '/home/ada/shop/.harness/runs/story-001',
  dir: '/home/ada/.local/state/storyrun/runs/shop-1a2b3c/story-001',
  worktree: '/home/ada/.local/state/storyrun/runs/shop-1a2b3c/story-001/worktree',
};

export const turn = (stage, costUsd, activeMs) => ({
  step: 1,
  stage,
  attempt: 1,
  ending: 'finished',
  accepted: true,
  costUsd,
  activeMs,
});
export const gate = (name, status, summary) => ({ gate: name, status, summary, evidence: [] });

/** A run that passed at once, with nothing to flag. */
export function plainRun() {
  const start = {
    id: 'story-001',
    title: 'Slugs drop accents',
    nonce: 'n',
    workflowId: 'shop-1a2b3c/story-001',
    plan: 'p',
  };
  return {
    state: {
      ...initialState({
        ...start,
        where,
        allowRed: false,
        branch: 'story/story-001',
        baseRef: 'main',
        base: 'a'.repeat(40),
        startedAt: 0,
      }),
      candidate: { commit: 'b'.repeat(40), signing: 'off', gates: [] },
      proof: {
        gates: [gate('suite', 'green', '4 tests passed.')],
        criteria: [
          { criterion: 1, status: 'proven', tests: [{ file: 'test/slug.test.js', before: 'failed', after: 'passed' }] },
        ],
        expectations: [],
        warnings: [],
        excused: [],
      },
      verdict: { status: 'passed', criteria: [{ criterion: 1, met: true, evidence: 'It gave "cafe".' }] },
      turns: [turn('implementer', 1.5, 90_000), turn('verifier', 0.25, 30_000)],
      activeMs: 135_000,
    },
    plan: {
      story: { story: { id: start.id, title: start.title }, acceptance_criteria: ['slug("Café") is "cafe"'] },
      pipeline: { name: 'story' },
    },
    changes: [{ path: 'src/slug.js', kind: 'modified' }],
    summaries: [{ stage: 'implementer', text: 'Drops accents in `slug`.\n' }],
    finishedAt: 200_000,
  };
}

export const entry = (id, title, end, more = {}) => ({
  id,
  finding: {
    about: 'change',
    title,
    body: title,
    category: 'correctness',
    severity: 2,
    confidence: 'high',
    paths: [title],
  },
  by: 'inspector',
  attempt: 1,
  wordings: [],
  end,
  ...more,
});

export const choosing = (text, cost_of_mistake, hasPrecedent = true) => ({
  fix: {
    tried: hasPrecedent,
    hasPrecedent,
    choice: {
      decision: text,
      precedent: { path: text, quote: text },
      reasoning: text,
      confidence: 'medium',
      cost_of_mistake,
      if_wrong: text,
    },
  },
});

export const passFor = (finding, { fix: { choice } }, undone?) => ({
  kind: 'repair',
  attempt: 1,
  stages: ['implementer'],
  findings: [finding],
  choices: [{ finding, choice }],
  undone,
});

/** A run with one of everything that a reader must be told, and `text` wherever an agent, a test or a person writes. */
export function eventfulRun(text) {
  const run = plainRun();
  const { state, plan } = run;
  const tests = [{ file: text, before: 'did not load', after: 'passed' }];
  Object.assign(plan.story, {
    story: { id: state.id, title: text, description: text },
    acceptance_criteria: [text, text, text],
    approval: { how: 'flag' },
    no_failing_test: text,
    removes_tests: [text],
    stage_exceptions: [{ stage: 'tester', create: text, reason: text }],
  });
  Object.assign(state, {
    allowRed: true,
    attempt: 2,
    candidate: { ...state.candidate, signing: 'failed' },
    proof: {
      gates: [gate('suite', 'green', text), gate('census', 'unproven', text)],
      criteria: ['weak', 'preserved', 'untestable'].map((status, at) => ({
        criterion: at + 1,
        status,
        tests,
        note: text,
      })),
      expectations: [{ id: text, file: text, detail: text }],
      warnings: [text],
      excused: [text],
    },
    verdict: {
      status: 'passed',
      criteria: [1, 2, 3].map((criterion) => ({ criterion, met: true, evidence: text })),
      expectations: [{ id: text, criterion: 2, reason: text }],
    },
    retries: [{ attempt: 1, stage: 'implementer', reason: text }],
    strays: [{ stage: 'tester', attempt: 1, paths: [text], outcome: 'undone', reason: text, tree: 't' }],
    widenings: [{ path: text, reason: text, by: 'verifier', quote: text }],
    ledger: [
      entry('F1', text, { kind: 'repaired', note: text }, choosing(text, 'low')),
      entry(
        'F2',
        text,
        { kind: 'filed', ground: 'pass-undone', note: text },
        { brief: 'a-1', wordings: [{ title: `${text}.`, body: text }] },
      ),
    ],
    passes: [passFor('F1', choosing(text, 'low')), passFor('F2', choosing(text, 'high'), text)],
    rulings: [
      { about: 'point', attempt: 2, by: 'tester', subject: text, objection: text, ruling: 'overruled', reason: text },
    ],
    missed: [{ step: 5, stage: 'inspector', tree: null, why: text }],
    messages: [{ text, at: 1, via: 'steer' }],
  });
  return { ...run, changes: [{ path: text, kind: 'added' }], summaries: [{ stage: 'implementer', text }] };
}
