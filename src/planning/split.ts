// What the engine makes of the stories of one request. A single story is a split of one.
import { numbered, paragraphs } from '../platform/markdown/compose.js';
import { oneLine, plural } from '../platform/text.js';
import type { Story } from '../project/stories/schema.js';
import { summaryOf, waiversOf } from '../project/stories/summary.js';
import type { Request } from './prompt.js';

type Approval = Pick<NonNullable<Story['approval']>, 'by' | 'at' | 'how'>;

/** What the person approves. The list of a split comes last, so that it is on the screen with the question. */
export function summaryOfAll(stories: Story[], pipeline: string): string {
  const summaries = stories.map((story) => summaryOf(story, pipeline));
  if (stories.length === 1) return summaries.join();
  const lines = stories.map((story) => {
    const counts = [
      plural(story.acceptance_criteria.length, 'criterion', 'criteria'),
      waiversOf(story).length > 0 && plural(waiversOf(story).length, 'waiver'),
      story.left_out?.length && `${story.left_out.length} left out`,
    ];
    return `${oneLine(story.story.title)} (${counts.filter(Boolean).join(', ')})`;
  });
  return paragraphs(
    ...summaries.map((summary, at) => `Story ${at + 1} of ${stories.length}: ${summary}`),
    `The request is split into these stories, each built on the one before it:\n${numbered(lines)}`,
  );
}

/** Tells a story's agents where it stands, so that they neither build nor miss what belongs to another. */
function placeOf(stories: Story[], at: number): string {
  return paragraphs(
    `This is story ${at + 1} of ${stories.length} that were planned from one request. Those before it are in the code already. Those after it are built later, and are no part of this work:`,
    numbered(stories.map(({ story }, index) => `${oneLine(story.title)}${index === at ? ' (this one)' : ''}`)),
  );
}

/**
 * Only the last story closes the request, since it is built on all the others. The first takes every dependency from
 * outside: a pull request is stacked only on a story's one unmerged dependency.
 */
export function asApproved(stories: Story[], request: Request, pipeline: string, approval: Approval): Story[] {
  const { source, briefKey, closes, dependsOn = [] } = request;
  const outside = [...new Set([...dependsOn, ...stories.flatMap(({ depends_on = [] }) => depends_on)])];
  return stories.map((story, at) => {
    const isLast = at === stories.length - 1;
    return {
      ...story,
      ...(stories.length > 1 && { context: paragraphs(placeOf(stories, at), story.context) }),
      depends_on: at === 0 && outside.length > 0 ? outside : undefined,
      pipeline,
      brief_key: isLast ? briefKey : undefined,
      approval: { ...approval, source, closes: isLast ? closes : undefined },
    };
  });
}

/** Gives the stories their ids, and builds each on the one before it. */
export const withIds = (stories: Story[], ids: string[]): Story[] =>
  stories.map((story, at) => {
    const follows = ids[at - 1];
    return {
      ...story,
      story: { ...story.story, id: ids[at] as string },
      ...(follows && { depends_on: [follows], approval: story.approval && { ...story.approval, follows } }),
    };
  });
