import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { plural } from '../../platform/text.js';
import type { ActionName, ActionResult, RunDetail } from '../api.js';
import { PendingComments } from './comments.js';
import { Form } from './form.js';
import { post } from './live.js';
import { Notice, Words } from './parts.js';
import { useStored } from './stored.js';

interface Button {
  label: string;
  isPrimary?: boolean;
  /** An action that takes a text, costs money or leaves the machine first says what it will do. */
  form?: { about: string; field?: string; submit: string };
}

function buttonsOf({ branch, comments, pullRequest, resumesAt, build }: RunDetail): Record<ActionName, Button> {
  const pull = `${pullRequest ? 'Update' : 'Open'} the pull request`;
  return {
    up: { label: 'Start the engine', isPrimary: true },
    approve: { label: build?.isSpecWaiting ? 'Approve the spec' : 'Accept the contract', isPrimary: true },
    change: {
      label: 'Ask for changes',
      form: { about: 'It is written again, with your changes.', field: 'What should change?', submit: 'Send' },
    },
    resume: { label: resumesAt ? 'Try now' : 'Resume', isPrimary: !resumesAt },
    skip: {
      label: 'Skip the sprint',
      form: { about: 'The build goes on without this sprint’s code, and will end as failed.', submit: 'Skip it' },
    },
    steer: {
      label: 'Steer',
      form: { about: 'The agent at work gets it, or else the next one.', field: 'Your message', submit: 'Send' },
    },
    pause: { label: 'Pause' },
    interrupt: { label: 'Pause now' },
    pr: { label: pull, form: { about: `This pushes ${branch}. Nothing is merged.`, submit: 'Push' } },
    reopen: {
      label: comments.length > 0 ? `Send back with ${plural(comments.length, 'comment')}` : 'Send back',
      isPrimary: comments.length > 0,
      form: {
        about: 'The story is reopened, and agents go on from its branch. In the diff, a line’s number takes a comment.',
        field: comments.length > 0 ? 'Anything else?' : 'What is still wanted?',
        submit: 'Reopen',
      },
    },
    refresh: {
      label: 'Refresh',
      form: {
        about:
          'The story moves onto the latest commit of its base, and is checked again. An agent is paid only for conflicts or a failing check.',
        submit: 'Refresh it',
      },
    },
    abort: {
      label: 'Give up the refresh',
      form: { about: 'The story is completed again, as it was delivered.', submit: 'Give it up' },
    },
    cancel: {
      label: 'Cancel',
      form: { about: 'Its agents are stopped, and its work is saved.', submit: 'Cancel the run' },
    },
  };
}

const Result = ({ of: { isDone, output, label } }: { of: ActionResult & { label: string } }): VNode => (
  <Notice tone={isDone ? 'quiet' : 'bad'} title={`${label}: ${isDone ? 'done' : 'not done'}`}>
    <p class="prose output" tabIndex={0}>
      <Words text={output} />
    </p>
  </Notice>
);

/** `children` stand beside the buttons. */
export function Actions({ run, children }: { run: RunDetail; children?: ComponentChildren }): VNode {
  const [opened, setOpened] = useStored<ActionName | ''>(`action ${run.key}`, '');
  const [busy, setBusy] = useState<ActionName>();
  const [result, setResult] = useState<ActionResult & { label: string }>();
  const bar = useRef<HTMLDivElement>(null);
  const buttons = buttonsOf(run);

  function close(): void {
    bar.current?.querySelector<HTMLElement>('[aria-expanded="true"]')?.focus();
    setOpened('');
  }

  async function send(name: ActionName, text = ''): Promise<boolean> {
    if (busy) return false;
    setBusy(name);
    setResult(undefined);
    const { data, failure } = await post<ActionResult>(`runs/${run.key}/actions`, { name, text });
    setBusy(undefined);
    setResult({ isDone: false, output: failure?.message ?? '', ...data, label: buttons[name].label });
    if (data?.isDone) close();
    return data?.isDone ?? false;
  }

  const asked = run.actions.find((name) => name === opened);
  const form = asked && buttons[asked].form;
  return (
    <section class="actions stack" aria-label="Actions">
      <div ref={bar} class="buttons">
        {run.actions.map((name) => (
          <button
            key={name}
            type="button"
            class={`button ${buttons[name].isPrimary ? 'primary' : ''}`}
            aria-disabled={busy !== undefined}
            aria-expanded={buttons[name].form && name === asked}
            onClick={() => (buttons[name].form ? setOpened(name === asked ? '' : name) : void send(name))}
          >
            {buttons[name].label}
            {busy === name && '…'}
          </button>
        ))}
        {children}
      </div>
      {form && (
        <Form
          key={asked}
          {...form}
          draft={`${asked} ${run.key}`}
          onSubmit={(text) => send(asked, text)}
          onClose={close}
        >
          <p class="muted">{form.about}</p>
          {asked === 'reopen' && <PendingComments run={run} />}
        </Form>
      )}
      {result && <Result of={result} />}
    </section>
  );
}
