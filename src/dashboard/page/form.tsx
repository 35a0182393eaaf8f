import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useStored } from './stored.js';

interface FormProps {
  /** The label of its text, if it takes one. */
  field?: string;
  submit: string;
  /** The key under which what is typed outlasts a reload. */
  draft: string;
  initial?: string;
  /** Returns whether the text was taken. One that was not stays in the form. */
  onSubmit(text: string): Promise<boolean>;
  onClose(): void;
  children?: ComponentChildren;
}

/** Ctrl-Enter sends it, and Escape closes it. */
export function Form({ field, submit, draft, initial = '', onSubmit, onClose, children }: FormProps): VNode {
  const [typed, setTyped] = useStored<string | null>(`draft ${draft}`, null);
  const [isSending, setIsSending] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector<HTMLElement>('textarea, [type="submit"]')?.focus(), []);

  async function send(event: Event): Promise<void> {
    event.preventDefault();
    if (isSending) return;
    setIsSending(true);
    if (await onSubmit(typed ?? initial)) setTyped(null);
    setIsSending(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Escape') onClose();
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) void send(event);
  }

  return (
    <form ref={form} class="card entry" onSubmit={send} onKeyDown={onKeyDown}>
      {children}
      {field && (
        <label class="field">
          {field}
          <textarea rows={3} value={typed ?? initial} onInput={({ currentTarget }) => setTyped(currentTarget.value)} />
        </label>
      )}
      <div class="buttons">
        <button type="submit" class="button primary" aria-disabled={isSending}>
          {submit}
          {isSending && '…'}
        </button>
        <button type="button" class="button" onClick={onClose}>
          Close
        </button>
      </div>
    </form>
  );
}
