import { plural } from '../../platform/text.js';
import { gateResult } from '../evidence.js';
import type { CommitGate } from '../gate.js';

export const changeGate: CommitGate = {
  kind: 'commit',
  name: 'change',
  rule: 'the story changes something',

  judge({ changes, isReopened }) {
    const since = isReopened ? ' since the last delivery' : '';
    return changes.length > 0
      ? gateResult('change', 'green', `${plural(changes.length, 'file')} changed${since}.`)
      : gateResult('change', 'red', `Nothing has changed${since}.`);
  },
};
