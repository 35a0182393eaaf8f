import type { Contract, Spec } from '../agents/outputs/build.js';
import { bullets, paragraphs } from '../platform/markdown/compose.js';
import { code, fenced, inline } from '../platform/markdown/escape.js';
import { prose } from '../platform/markdown/parse.js';
import { kindOf, nameOf, type CheckKind } from '../project/app-checks.js';
import { PAPER_PLACEHOLDERS, PAPER_TEMPLATES } from '../project/config/build.js';
import { fill } from '../project/pipelines/template.js';
import type { BuildState, Sprint, SprintAttempt } from '../run/state/build.js';
import { describeResult } from './narrate.js';

const KINDS: Record<CheckKind, string> = {
  browser: 'In the browser',
  api: 'Requests',
  command: 'Commands',
  static: 'Files',
};

const list = (items: string[] = []): string => bullets(items.map(inline)) || 'None.';
const numbered = (items: string[]): string => items.map((item, at) => `${at + 1}. ${inline(item)}`).join('\n');

function verificationOf({ profile, app, checks, commands, removes_tests = [], no_failing_test }: Contract): string {
  const groups = Object.entries(KINDS).flatMap(([kind, heading]) => {
    const own = checks.filter((check) => kindOf(check) === kind);
    const shown = own.map((check) =>
      paragraphs(inline(nameOf(check)), fenced(JSON.stringify({ ...check, name: undefined }), 'json')),
    );
    return own.length > 0 ? [`### ${heading}`, ...shown] : [];
  });
  return paragraphs(
    `Profile: ${profile}. The engine runs these checks in a clean clone, with the project's suite and the checks of every earlier sprint.`,
    commands &&
      `The project's commands: ${Object.entries(commands)
        .map(([name, value]) => `${name} ${code(value)}`)
        .join(', ')}.`,
    app && `It starts the app with ${code(app.command)}, which must listen on 127.0.0.1 at the port in \`$PORT\`.`,
    removes_tests.length > 0 && `These tests may be removed: ${removes_tests.map(code).join(', ')}.`,
    no_failing_test && `No test has to fail without this sprint: ${inline(no_failing_test)}`,
    ...groups,
  );
}

/**
 * Returns the values for a document's template. They come from the contract alone, because the evaluator reads these
 * documents and must not see the generator's own account.
 */
const placeholderValues = (
  contract: Contract,
  sprint: number,
): Record<(typeof PAPER_PLACEHOLDERS)[number], string> => ({
  sprint: String(sprint),
  objective: prose(contract.objective),
  why: prose(contract.why ?? 'The contract does not say.'),
  in_scope: list(contract.in_scope),
  out_of_scope: list(contract.out_of_scope),
  invariants: list(contract.invariants),
  criteria: numbered(contract.criteria),
  verification: verificationOf(contract),
  evidence: list(contract.evidence),
  test_requirements: list(contract.test_requirements),
  exit_criteria: list(contract.exit_criteria),
  references: list(contract.references),
});

export function contractDocument(
  prompts: Record<string, string>,
  name: keyof typeof PAPER_TEMPLATES,
  { contract, number }: Sprint,
): string {
  return contract ? fill(prompts[PAPER_TEMPLATES[name]] ?? '', placeholderValues(contract, number)).trimEnd() : '';
}

export function specDocument(spec: Spec | null, sprints: Sprint[]): string {
  return paragraphs(
    spec && paragraphs(`# ${inline(spec.title)}`, prose(spec.description)),
    ...sprints.map(({ number, title, description, criteria }) =>
      paragraphs(`## Sprint ${number}: ${inline(title)}`, description && prose(description), list(criteria)),
    ),
    spec &&
      paragraphs(
        '## Components',
        list(spec.components),
        '## Data flow',
        prose(spec.data_flow),
        '## Edge cases',
        list(spec.edge_cases),
      ),
  );
}

export interface AnsweredWarning {
  warning: string;
  /** Null if no judge answered it. */
  answer: string | null;
}

export function answeredWarnings({ warnings = [], scorecards }: SprintAttempt): AnsweredWarning[] {
  const answers = Object.values(scorecards).flatMap((card) => card.warning_answers ?? []);
  return warnings.map((warning, at) => ({
    warning,
    answer: answers.find((one) => one.warning === at + 1)?.answer ?? null,
  }));
}

export const describeWarning = ({ warning, answer }: AnsweredWarning): string =>
  `Warning: ${warning} (${answer === null ? 'No judge answered it.' : `Answer: ${answer}`})`;

function describeExpectations({ expectations = [], scorecards }: SprintAttempt): string[] {
  const ties = Object.values(scorecards).flatMap((card) => card.expectations ?? []);
  return expectations.map((id) => {
    const tie = ties.find((one) => one.id === id);
    return `Changed expectation, tied to ${tie ? `criterion ${tie.criterion}` : 'no criterion'}: ${id}`;
  });
}

/** Describes one attempt: its gates, its checks, and the reason for each lost point. */
export function evaluationOf(attempt: SprintAttempt): string {
  const cards = Object.entries(attempt.scorecards).map(([judge, { scores, lost, criteria, feedback }]) =>
    paragraphs(
      `From the ${judge}:`,
      list([
        ...Object.entries(scores).map(([name, score]) => `${name} ${score}${lost?.[name] ? `: ${lost[name]}` : ''}`),
        ...criteria.map(
          ({ criterion, met, evidence }) => `Criterion ${criterion} is ${met ? 'met' : 'not met'}: ${evidence}`,
        ),
        ...feedback,
      ]),
    ),
  );
  const { result, gates, checks } = attempt;
  return paragraphs(
    `### Attempt ${attempt.number}${attempt.start === 'pivot' ? ", from the sprint's start" : ''}`,
    result ? inline(`It ${describeResult(attempt)}`) : 'It has no result.',
    gates.length > 0 &&
      list([
        ...gates.map(({ gate, status, summary }) => `The ${gate} gate is ${status}: ${summary}`),
        ...checks.map(
          ({ sprint, name, passed }) => `Sprint ${sprint}'s check ${passed ? 'passed' : 'failed'}: ${name}`,
        ),
        ...describeExpectations(attempt),
        ...answeredWarnings(attempt).map(describeWarning),
      ]),
    ...cards,
  );
}

export const negotiationOf = ({ rounds }: Sprint): string =>
  paragraphs(
    ...rounds.map((objections, at) =>
      objections.length > 0
        ? paragraphs(`In round ${at + 1} the critic objected:`, list(objections))
        : `In round ${at + 1} the critic agreed.`,
    ),
  );

/** Returns the documents that are committed with a sprint, by file name. */
export function sprintDocuments(
  prompts: Record<string, string>,
  build: BuildState,
  sprint: Sprint,
  summary: string,
): Record<string, string> {
  const next = build.sprints.filter(({ number }) => number > sprint.number);
  return {
    'spec.md': specDocument(build.spec, build.sprints),
    'contract.md': contractDocument(prompts, 'contract', sprint),
    'execution-brief.md': contractDocument(prompts, 'brief', sprint),
    'findings.md': paragraphs(
      `# Sprint ${sprint.number}: findings`,
      '## Negotiation',
      negotiationOf(sprint) || 'There was none.',
      '## Attempts',
      ...sprint.attempts.map(evaluationOf),
    ),
    'handoff.md': paragraphs(
      `# Sprint ${sprint.number}: handoff`,
      `The sprint ${sprint.status === 'failed' ? 'failed' : 'passed'}. The generator's last summary follows.`,
      prose(summary),
      '## Still to come',
      list(next.map(({ number, title }) => `Sprint ${number}: ${title}`)),
    ),
  };
}
