import { bullets, paragraphs } from '../platform/markdown/compose.js';
import { oneLine } from '../platform/text.js';
import type { Story } from '../project/stories/schema.js';
import { leftOutOf } from '../project/stories/summary.js';
import { facts } from '../run/view/describe.js';
import type { Landed } from './landing.js';

interface Outcome {
  story?: Story;
  landed?: Landed;
  /** The draft's name, if it is kept. */
  draft?: string;
  reason?: { code: string; message: string };
}

export function outcomeJson({ story, landed, draft, reason }: Outcome): Record<string, unknown> {
  return {
    id: landed?.id ?? null,
    title: story?.story.title ?? null,
    pipeline: story?.pipeline ?? null,
    file: landed?.file ?? null,
    branch: landed?.branch ?? null,
    commit: landed?.commit ?? null,
    pushed: landed?.pushed ?? false,
    assumptions: story?.assumptions ?? [],
    left_out: story?.left_out ?? [],
    draft: draft ?? null,
    reason: reason ?? null,
  };
}

/**
 * Lists the assumptions and what is left out only after `--yes`, since a person who approved at the prompt has just
 * read them.
 */
export function describeOutcome(story: Story, { id, file, branch, commit, remote, pushed }: Landed): string {
  const isUnread = story.approval?.how === 'flag';
  return paragraphs(
    `${id} is planned: ${oneLine(story.story.title)}\n${facts(
      ['Story', file],
      ['Branch', `${branch} at ${commit.slice(0, 8)}${pushed ? `, pushed to ${remote}` : ''}`],
      ['Pipeline', story.pipeline],
    )}`,
    isUnread && `Assumptions\n${bullets(story.assumptions) || 'None.'}`,
    isUnread && `Left out\n${bullets(leftOutOf(story)) || 'Nothing.'}`,
  );
}
