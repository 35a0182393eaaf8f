import {
  describeBefore,
  describeCheck,
  describeSide,
  describeTest,
  type CheckSide,
  type ComparedCheck,
  type ChangedExpectation,
  type CriterionProof,
  type GateResult,
  type Proof,
} from '../../gates/proof.js';
import { bullets, code, fenced, firstOf, numbered, paragraphs, section } from '../../platform/markdown/compose.js';

const MEANINGS: Record<CriterionProof['status'], string> = {
  proven: 'its tests pass with the change, and fail without it or on a fault in it',
  weak: 'no test of its own was seen to fail by assertion, so read whether one could',
  preserved: 'its tests pass without the change too, so judge whether it only keeps existing behaviour',
  untestable: 'marked as untestable, so judge that reason and check the criterion yourself',
  unproven: 'no test is shown to depend on the change, so check it yourself',
};

function gateDetail({ gate, status, summary, evidence, log }: GateResult): string {
  return paragraphs(
    `### ${gate}: ${status}`,
    fenced([summary, ...evidence].join('\n')),
    status === 'red' && log && `Full output: ${code(log)}`,
  );
}

function criterionDetail({ criterion, status, tests, note }: CriterionProof): string {
  const lines = tests.map((test) => `${describeTest(test)}: ${describeBefore(test)} before, ${test.after} after`);
  const facts = [...lines, ...(note ? [note] : [])].join('\n');
  return paragraphs(`Criterion ${criterion} is ${status}: ${MEANINGS[status]}.`, facts && fenced(facts));
}

function checkDetail(check: ComparedCheck): string {
  const side = (where: string, seen: CheckSide): string =>
    paragraphs(
      `${where} it ${describeSide(seen)}:`,
      fenced(seen.output),
      seen.screenshot && `Screenshot: ${code(seen.screenshot)}`,
    );
  return paragraphs(
    `Check ${code(check.name)}. ${describeCheck(check)}.`,
    side('On the base', check.before),
    side('With the change', check.after),
  );
}

const expectationDetail = ({ id, detail }: ChangedExpectation): string =>
  fenced(`id: ${JSON.stringify(id)}\n${detail}`);

function listed(heading: string, lead: string, items: string[]): string {
  return items.length > 0 ? paragraphs(heading, lead, ...items) : '';
}

const inOneFence = (lines: string[]): string[] => (lines.length > 0 ? [fenced(bullets(lines))] : []);

export const expectationsSection = ({ expectations }: Proof): string =>
  listed(
    '### Changed expectations',
    'These tests, as they were on the base, fail on the new code. Tie each to the criterion that asks for the new result, under `expectations`, with its id exactly as given. Leave out any that no criterion asks for, and fail: it is a regression. One that is left out makes the gate red.',
    expectations.map(expectationDetail),
  );

const ANSWER_WARNINGS =
  'Answer each by its number under `warning_answers`, in a sentence: the person reads your answer beside the warning.';
const MAY_ANSWER_WARNINGS = 'If you can settle one by using the app, answer it by its number under `warning_answers`.';

export const warningsSection = ({ warnings }: Proof, readsCode = true): string =>
  listed(
    '### Warnings',
    `These are signs of faked or untested work that the engine noticed, and notes from the stages. Honest work has them too, so look at each and decide. ${readsCode ? ANSWER_WARNINGS : MAY_ANSWER_WARNINGS} A small fault that no test notices is an issue only if a criterion is left untested by it.`,
    warnings.length > 0 ? [fenced(numbered(warnings))] : [],
  );

export function gatesSection(proof: Proof | null): string {
  if (!proof) return '';
  const having = (wanted: GateResult['status']): GateResult[] => proof.gates.filter(({ status }) => status === wanted);
  const green = having('green').flatMap(({ gate, summary, evidence }) => [`${gate}: green. ${summary}`, ...evidence]);
  return section(
    '## Gates',
    having('red').length > 0 &&
      'For a red gate, read its evidence and name the category of the stage at fault, which is rarely the last one that wrote.',
    having('unproven').length > 0 &&
      'An unproven gate is not red: the engine could not make that proof, so your reading has to stand in for it.',
    green.length > 0 && fenced(green.join('\n')),
    ...[...having('red'), ...having('unproven')].map(gateDetail),
    section('### Proof of each criterion', ...proof.criteria.map(criterionDetail)),
    listed(
      "### The story's checks",
      'The engine ran each on the base and with the change. Look at the screenshots. Where a check failed on the base, see whether that was for lack of the behaviour, or only because the app did not start.',
      (proof.checks ?? []).map(checkDetail),
    ),
    expectationsSection(proof),
    warningsSection(proof),
    listed(
      '### Not delivered',
      'The stages wrote these in the worktree, and no other checkout will have them. Fail the work if it needs one.',
      inOneFence(proof.gates.flatMap(({ leftOut = [] }) => leftOut)),
    ),
    listed(
      '### Not held against the story',
      'These were flaky or failing before it.',
      inOneFence(firstOf(proof.excused, 30)),
    ),
  );
}
