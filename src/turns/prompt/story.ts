import { bullets, code, numbered, section } from '../../platform/markdown/compose.js';
import type { Story } from '../../project/stories/schema.js';
import { leftOutOf, mentionsOf, openingOf, risksOf } from '../../project/stories/summary.js';

function planOf(plan: Story['technical_plan']): string[] {
  if (typeof plan !== 'object') return [plan?.trim() ?? ''];
  const files = plan.likely_file_changes?.map(({ file, reason }) => `${code(file)}${reason ? `: ${reason}` : ''}`);
  return [numbered(plan.implementation_steps), section('Files that are likely to change:', bullets(files))];
}

const aboutRequests = (first: number): string =>
  `From number ${first} on, these are what the person asked for on reopening the delivered story. Each is tested and judged like the others. Where one contradicts an earlier criterion it stands, and the earlier one is met if the rest of it holds.`;

/** The story's scope is left out, because the section on rules shows it. */
export function storySection(story: Story, requests = 0): string {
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
  );
}
