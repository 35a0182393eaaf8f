import { bullets, paragraphs } from '../platform/markdown/compose.js';
import { oneLine } from '../platform/text.js';
import { leftOutOf } from '../project/stories/summary.js';
import { facts } from '../run/view/describe.js';
import type { Landed, LandedStory } from './landing.js';

interface Outcome {
  landed?: Landed;
  /** The draft's name, if it is kept. */
  draft?: string;
  reason?: { code: string; message: string };
}

/** Several stories go by the last: it holds the work of all, and `run` starts them all when it is named. */
function factsOf(all: LandedStory[]): Record<string, unknown> {
  const last = all.at(-1);
  return {
    id: last?.id ?? null,
    title: last?.story.story.title ?? null,
    pipeline: last?.story.pipeline ?? null,
    file: last?.file ?? null,
    branch: last?.branch ?? null,
    commit: last?.commit ?? null,
    pushed: last?.pushed ?? false,
    assumptions: all.flatMap(({ story }) => story.assumptions ?? []),
    left_out: all.flatMap(({ story }) => story.left_out ?? []),
  };
}

export function outcomeJson({ landed, draft, reason }: Outcome): Record<string, unknown> {
  const all = landed?.stories ?? [];
  return {
    ...factsOf(all),
    stories: all.map((one) => ({ ...factsOf([one]), depends_on: one.story.depends_on ?? [] })),
    draft: draft ?? null,
    reason: reason ?? null,
  };
}

/**
 * Lists the assumptions and what is left out only after `--yes`, since a person who approved at the prompt has just
 * read them.
 */
export function describeOutcome({ stories, remote }: Landed): string {
  const isUnread = stories.some(({ story }) => story.approval?.how === 'flag');
  return paragraphs(
    stories.length > 1 && `The request is split into ${stories.length} stories.`,
    ...stories.map(
      ({ id, story, file, branch, commit, pushed }) =>
        `${id} is planned: ${oneLine(story.story.title)}\n${facts(
          ['Story', file],
          ['Branch', `${branch} at ${commit.slice(0, 8)}${pushed ? `, pushed to ${remote}` : ''}`],
          ['Pipeline', story.pipeline],
          ['Built on', story.depends_on?.join(', ')],
        )}`,
    ),
    isUnread && `Assumptions\n${bullets(stories.flatMap(({ story }) => story.assumptions ?? [])) || 'None.'}`,
    isUnread && `Left out\n${bullets(stories.flatMap(({ story }) => leftOutOf(story))) || 'Nothing.'}`,
  );
}
