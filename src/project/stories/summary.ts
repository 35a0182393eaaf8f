import { bullets, numbered, paragraphs } from '../../platform/markdown/compose.js';
import { GROUNDS } from './planned-fields.js';
import type { Story } from './schema.js';

const part = (heading: string, body: string | undefined): string =>
  body ? `${heading}\n${body.replace(/^(?=.)/gm, '  ')}` : '';

export const leftOutOf = ({ left_out: entries = [] }: Story): string[] =>
  entries.map(({ problem, ground, reason }) => `${problem} (${GROUNDS[ground]}: ${reason})`);

export const openingOf = ({ opening }: Story): string =>
  opening ? paragraphs(opening.need, opening.change, opening.stays) : '';

export const mentionsOf = ({ mentions }: Story): string[] =>
  (mentions?.found ?? []).map(
    ({ file, says, changes }) => `${file} (${changes ? 'must change' : 'stays true'}): ${says}`,
  );

export const risksOf = ({ risks = [] }: Story): string[] =>
  risks.map(({ question, answer }) => `${question}: ${answer}`);

export const waiversOf = ({ removes_tests = [], no_failing_test, stage_exceptions = [] }: Story): string[] => [
  ...removes_tests.map((test) => `This test may go: ${test}`),
  ...(no_failing_test ? [`No test has to fail without the change: ${no_failing_test}`] : []),
  ...stage_exceptions.map(({ stage, create, reason }) => `The ${stage} may write ${create}: ${reason}`),
];

/** The summary that the person approves. What is left out comes last, since it is the easiest thing to miss. */
export function summaryOf(story: Story, pipeline: string): string {
  const plan = typeof story.technical_plan === 'object' ? story.technical_plan : {};
  const files = plan.likely_file_changes?.map(({ file, stage }) => (stage ? `${file}, by the ${stage}` : file));
  return paragraphs(
    `${story.story.title} (on the ${pipeline} pipeline)`,
    openingOf(story),
    story.story.description?.trim(),
    part('Mentions', bullets(mentionsOf(story)) || `None. Searched: ${story.mentions?.searched}`),
    part('Risks', bullets(risksOf(story))),
    part('Tasks', bullets(story.tasks)),
    part('Steps', numbered(plan.implementation_steps)),
    part('Files', bullets(files)),
    part('Acceptance criteria', numbered(story.acceptance_criteria)),
    part('The app starts with', story.app?.command),
    part('Checks', numbered(story.checks?.map((check) => JSON.stringify(check)))),
    part('Constraints', bullets(story.constraints)),
    part('To be verified', bullets(story.verification_requirements)),
    part('May change', story.scope?.modify?.join(', ') || 'Anything that is not blocked or left alone'),
    part('Left alone', bullets(story.scope?.do_not_modify)),
    part('Waivers that you give', bullets(waiversOf(story))),
    part('Assumptions', story.assumptions && (bullets(story.assumptions) || 'None.')),
    part('Left out', bullets(leftOutOf(story)) || 'Nothing.'),
  );
}
