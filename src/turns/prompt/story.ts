import {
  bytesOf,
  paragraphs,
  sizeOf,
  bullets,
  code,
  fenced,
  numbered,
  section,
} from '../../platform/markdown/compose.js';
import { outlineOf } from '../../platform/markdown/parse.js';
import type { Story } from '../../project/stories/schema.js';
import { leftOutOf, mentionsOf, openingOf, risksOf } from '../../project/stories/summary.js';
import type { Rendered } from './fit.js';

function planOf(plan: Story['technical_plan']): string[] {
  if (typeof plan !== 'object') return [plan?.trim() ?? ''];
  const files = plan.likely_file_changes?.map(({ file, reason }) => `${code(file)}${reason ? `: ${reason}` : ''}`);
  return [numbered(plan.implementation_steps), section('Files that are likely to change:', bullets(files))];
}

const aboutRequests = (first: number): string =>
  `From number ${first} on, these are what the person asked for on reopening the delivered story. Each is tested and judged like the others. Where one contradicts an earlier criterion it stands, and the earlier one is met if the rest of it holds.`;

function checksSection({ app, checks = [] }: Story): string {
  if (checks.length === 0) return '';
  return section(
    '### Checks that must pass',
    'The engine runs these in order, in a clean clone. They do not replace tests. A browser check starts at `/`, and takes Playwright selectors.',
    app && `It starts the app with ${code(app.command)}, which must listen on 127.0.0.1 at the port in \`$PORT\`.`,
    fenced(checks.map((check) => JSON.stringify(check)).join('\n')),
  );
}

const CONTEXT_LEAD =
  "This is background, and only the criteria above are judged. The story's own files stay as they are, so tick off no task in them.";
const MAX_CONTEXT_BYTES = 4000;

/** A spec's design and tasks can be longer than all the rest of a prompt. */
export function contextOf({ context = '' }: Story, dir: string): Rendered {
  if (bytesOf(context) <= MAX_CONTEXT_BYTES) return { text: context, files: {} };
  const path = `${dir}/context.md`;
  const where = `It is in ${code(path)} (${sizeOf(bytesOf(context))}). Read the parts that bear on your job before you begin.`;
  return { text: paragraphs(where, outlineOf(context, 20)), files: { [path]: `${context}\n` } };
}

/** The story's scope is left out, because the section on rules shows it. */
export function storySection(story: Story, requests = 0, context = story.context): string {
  const { id, title, description } = story.story;
  return section(
    '## The story',
    `${id}: ${title}`,
    openingOf(story),
    description?.trim(),
    section(
      '### Acceptance criteria',
      numbered(story.acceptance_criteria),
      requests > 0 && aboutRequests(story.acceptance_criteria.length - requests + 1),
    ),
    checksSection(story),
    section('### Constraints', bullets(story.constraints)),
    section('### Tasks', bullets(story.tasks)),
    section('### Technical plan', ...planOf(story.technical_plan)),
    section('### Where the present behaviour is spelled out', bullets(mentionsOf(story))),
    section('### Risks found in planning', bullets(risksOf(story))),
    section('### Assumed in planning', bullets(story.assumptions)),
    section('### What must be verified', bullets(story.verification_requirements)),
    section('### Left out on purpose', bullets([...(story.gaps_left ?? []), ...leftOutOf(story)])),
    section('### Tests that the person allows to go', bullets(story.removes_tests?.map(code))),
    section('### Why the person asks for no failing test', story.no_failing_test),
    context && section('### Context', CONTEXT_LEAD, context),
  );
}
