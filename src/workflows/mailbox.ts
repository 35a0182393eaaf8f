import { CancellationScope, defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { sealedIn } from '../core/pool/letter.js';
import { LETTER_SIGNAL, SIGNALS, type Mail, type NudgeName, type SignalName } from '../core/run/workflow.js';

export interface Mailbox {
  put(nudge?: NudgeName): void;
  hasMail(): boolean;
  /** In order, up to the first letter: two would make too large a payload. */
  take(): Mail[];
  /** For mail that no host has taken up. */
  putBack(mail: Mail[]): void;
  /** Hands over what `take` gives, and puts it back if that fails. */
  deliver<T>(to: (mail: Mail[]) => Promise<T>): Promise<T>;
}

const MAX_MAIL = 100;

const MEANING: Record<SignalName, NudgeName | undefined> = {
  inbox: undefined,
  resume: 'wake',
  pause: 'pause',
  'pause-now': 'pause-now',
  cancel: 'cancel',
  'capacity-back': 'capacity-back',
};

/** Collects the workflow's signals. Anyone can send one, so no payload is trusted and a flood takes little room. */
export function openMailbox(): Mailbox {
  let mail: Mail[] | undefined;
  const put = (item?: Mail): void => {
    mail = [...(mail ?? []).filter((other) => other !== item), ...(item ? [item] : [])];
  };
  for (const signal of SIGNALS) setHandler(defineSignal(signal), () => put(MEANING[signal]));
  setHandler(defineSignal<[unknown]>(LETTER_SIGNAL), (payload) => {
    const letter = sealedIn(payload);
    if (letter && (mail?.length ?? 0) < MAX_MAIL) put(letter);
  });
  setDefaultSignalHandler(() => {});
  CancellationScope.current().cancelRequested.catch(() => put('cancel'));

  const take = (): Mail[] => {
    const all = mail ?? [];
    const taken = all.splice(0, all.findIndex((item) => typeof item !== 'string') + 1 || all.length);
    mail = all.length > 0 ? all : undefined;
    return taken;
  };
  const putBack = (taken: Mail[]): void => {
    mail = [...taken, ...(mail ?? [])];
  };
  return {
    put,
    hasMail: () => mail !== undefined,
    take,
    putBack,
    deliver(to) {
      const taken = take();
      return to(taken).catch((error: unknown) => {
        putBack(taken);
        throw error;
      });
    },
  };
}
