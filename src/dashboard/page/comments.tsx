import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { LineComment, LinePlace, RunDetail } from '../api.js';
import { Form } from './form.js';
import { post } from './live.js';
import { Notice } from './parts.js';

export const nameOf = ({ path, side, line }: LinePlace): string =>
  `${path}:${line}${side === 'old' ? ' (removed)' : ''}`;

/** Returns a function that saves a comment, and the notice to show if that fails. */
function useSave(runKey: string): [(comment: LineComment) => Promise<boolean>, VNode | null] {
  const [problem, setProblem] = useState<string>();
  async function save(comment: LineComment): Promise<boolean> {
    const { failure } = await post(`runs/${runKey}/comments`, comment);
    setProblem(failure?.message);
    return !failure;
  }
  return [save, problem ? <Notice tone="bad" title={problem} /> : null];
}

interface CommentFormProps {
  runKey: string;
  place: LinePlace;
  text?: string;
  onClose(): void;
}

export function CommentForm({ runKey, place, text: initial, onClose }: CommentFormProps): VNode {
  const [save, problem] = useSave(runKey);
  async function onSubmit(text: string): Promise<boolean> {
    const isSaved = await save({ ...place, text });
    if (isSaved) onClose();
    return isSaved;
  }
  const name = nameOf(place);
  return (
    <Form field={`Comment on ${name}`} submit="Save" draft={`${runKey} ${name}`} {...{ initial, onSubmit, onClose }}>
      {problem}
    </Form>
  );
}

/** Without `runKey` it is only shown. */
export function Comment({ of, runKey }: { of: LineComment; runKey?: string }): VNode {
  const [save, problem] = useSave(runKey ?? '');
  return (
    <div class="notice busy">
      <p class="between meta">
        <span>Your comment on {nameOf(of)}, not sent yet</span>
        {runKey && (
          <button
            type="button"
            class="link"
            aria-label={`Remove the comment on ${nameOf(of)}`}
            onClick={() => void save({ ...of, text: '' })}
          >
            Remove
          </button>
        )}
      </p>
      <p class="prose">{of.text}</p>
      {problem}
    </div>
  );
}

export const PendingComments = ({ run }: { run: RunDetail }): VNode => (
  <>
    {run.comments.map((comment) => (
      <Comment key={nameOf(comment) + comment.quote} of={comment} runKey={run.key} />
    ))}
  </>
);
