import { describeSurvivor, lacksFailingTest } from '../../gates/proof.js';
import { listPaths, oneLine } from '../../platform/text.js';
import { isManifest } from '../../project/manifests.js';
import type { Plan } from '../../project/plan/plan.js';
import { refreshesOf } from '../../run/state/refresh.js';
import { describeCaveat } from '../../run/state/caveats.js';
import type { RunState } from '../../run/state/state.js';
import { describeStray } from '../log/narrate.js';
import { describeSeverity } from './findings.js';
import { ATTENTION, type Attention, type Report, type Weight } from './schema.js';

const SHORTFALLS = {
  weak: 'has weak proof',
  preserved:
    'has tests that pass with and without the change. That is as it should be if it only asks that something stay the same',
  untestable: 'is marked as untestable',
  unproven: 'has no test that was shown to fail without the change',
};

const FINDING_WEIGHTS: Weight[] = ['note', 'check', 'grave'];

type Details = Omit<Attention, 'kind'>;

const sentences = (...parts: (string | null)[]): string => parts.filter(Boolean).join(' ');

/** True for an unfixed fault that the story brought in, and for one of the highest severity in the code around it. */
const isLeftToThePerson = ({ about, end, ground, severity }: Report['findings'][number]): boolean =>
  end !== 'repaired' && ground !== 'overruled' && (about === 'change' || severity === 3);

function waivers({ allowRed }: RunState, { story }: Plan): string[] {
  return [
    ...(story.no_failing_test ? [`No test has to fail without the change: ${story.no_failing_test}`] : []),
    ...(story.removes_tests?.length ? [`These tests may go: ${listPaths(story.removes_tests, 20)}`] : []),
    ...(story.stage_exceptions ?? []).map(({ stage, create, reason }) => `The ${stage} may write ${create}: ${reason}`),
    ...(allowRed ? ['The run accepted a base whose suite fails (`--allow-red`).'] : []),
  ];
}

export function attentionOf(
  state: RunState,
  plan: Plan,
  report: Pick<
    Report,
    | 'changes'
    | 'criteria'
    | 'caveats'
    | 'expectations'
    | 'choices'
    | 'findings'
    | 'missed_inspections'
    | 'rulings'
    | 'warnings'
  >,
): Attention[] {
  const { criteria, expectations, choices, findings, missed_inspections, rulings } = report;
  const { proof, candidate, widenings } = state;
  const manifests = report.changes.map(({ path }) => path).filter(isManifest);
  const isListedAsExpectation = ({ outcome, paths }: RunState['strays'][number]): boolean =>
    outcome === 'kept' && paths.every((path) => expectations.some(({ file }) => file === path));
  const byPerson = [...new Set(widenings.filter(({ by }) => by === 'person').map(({ path }) => path))];
  const survivors = new Map(proof?.mutants?.survived.map((one) => [describeSurvivor(one), one]));
  const points: Record<Attention['kind'], (string | Details)[]> = {
    gate: (proof?.gates ?? [])
      .filter(({ status }) => status !== 'green')
      .map((gate) => ({
        message: `The ${gate.gate} gate is ${gate.status}. ${gate.summary}`,
        weight: lacksFailingTest([gate]) ? 'grave' : 'check',
      })),
    criterion: criteria.flatMap(({ criterion, proof: shown, note, evidence }) =>
      shown && shown !== 'proven'
        ? {
            message: sentences(`Criterion ${criterion} ${SHORTFALLS[shown]}.`, note),
            weight: shown === 'unproven' ? 'grave' : 'check',
            answer: evidence,
          }
        : [],
    ),
    caveat: (report.caveats ?? []).flatMap(({ outdated, answer, criterion, ...caveat }) =>
      outdated ? [] : { message: describeCaveat({ ...caveat, criterion: criterion ?? undefined }), answer },
    ),
    finding: findings.filter(isLeftToThePerson).map((finding) => ({
      message: `${finding.id}, ${describeSeverity(finding.severity)}: ${finding.title.replace(/\.$/, '')}. It is ${finding.outcome}.`,
      weight: FINDING_WEIGHTS[finding.severity - 1],
      answer: finding.ground === 'verifier' || finding.ground === 'rejected-choice' ? finding.note : null,
      path: finding.paths[0]?.path,
      // A later attempt may have moved the lines.
      line: finding.attempt === state.attempt ? finding.line : undefined,
    })),
    inspection: missed_inspections.flatMap(({ delivered, reason }) =>
      delivered ? `No inspection took place. ${reason}` : [],
    ),
    choice: choices.flatMap(({ fate, decision, cost_of_mistake }) =>
      fate === 'made'
        ? {
            message: `The cost of a mistake is ${cost_of_mistake}: ${decision}`,
            weight: cost_of_mistake === 'high' ? 'grave' : 'check',
          }
        : [],
    ),
    conflict: refreshesOf(state).flatMap(({ to, conflicts }) =>
      conflicts.length > 0
        ? `The move onto ${to.slice(0, 12)} met conflicts in ${listPaths(
            conflicts.map(({ path }) => path),
            20,
          )}.`
        : [],
    ),
    ruling: rulings.flatMap(({ ruling, subject, reason }) =>
      ruling === 'overruled' ? `The adjudicator set aside "${oneLine(subject)}": ${reason}` : [],
    ),
    expectation: expectations.map(({ id, file, criterion, reason }) => ({
      message: `${id} no longer holds as it was written${criterion ? `, as criterion ${criterion} asks` : ''}.`,
      answer: reason,
      path: file,
    })),
    manifest: manifests.length > 0 ? [`What a setup installs may have changed: ${listPaths(manifests, 20)}`] : [],
    denied: state.turns.flatMap(({ stage, denied = [] }) =>
      denied.map((call) => `The ${stage}'s own program denied this, so it was not done: ${call}`),
    ),
    'left-out': (proof?.gates ?? []).flatMap(({ leftOut = [] }) => leftOut),
    waiver: waivers(state, plan),
    warning: (report.warnings ?? []).map(({ warning, answer }) => ({
      message: /[.!?]$/.test(warning) ? warning : `${warning}.`,
      answer,
      path: survivors.get(warning)?.path,
      line: survivors.get(warning)?.line,
    })),
    excused: (proof?.excused ?? []).map((test) => `Not held against this change: ${test}`),
    unsigned: candidate?.signing === 'failed' ? ['This repository signs its commits, but signing failed.'] : [],
    widening: [
      ...widenings
        .filter(({ by }) => by !== 'person')
        .map(
          ({ path, by, reason, quote }) =>
            `The ${by} opened ${path}${quote ? ', which the story leaves alone' : ''}: ${reason}`,
        ),
      ...(byPerson.length > 0 ? [`A person changed ${listPaths(byPerson)} during the run.`] : []),
    ],
    stray: state.strays.filter((stray) => !isListedAsExpectation(stray)).map(describeStray),
    message: state.messages.flatMap(({ text, via, source }) =>
      source ? [] : via === 'reopen' ? `On reopening: ${text}` : text,
    ),
  };
  return (Object.keys(ATTENTION) as Attention['kind'][]).flatMap((kind) => {
    const all = points[kind].map((point) => (typeof point === 'string' ? { message: point } : point));
    const distinct = new Map(all.map((point) => [point.message, point])).values();
    return [...distinct].map((point) => ({ kind, weight: ATTENTION[kind][1], answer: null, ...point }));
  });
}
