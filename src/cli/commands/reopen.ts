import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { UserError } from '../../platform/errors.js';
import { decode } from '../../platform/files/decode.js';
import { readText } from '../../project/source.js';
import { checkedMessage, type ControlOptions } from '../../run/handle/control.js';
import { control } from '../control.js';

interface ReopenOptions extends ControlOptions {
  note?: string;
  noteFile?: string;
  stage?: string;
}

export default async function reopen(id: string, options: ReopenOptions): Promise<void> {
  const note = checkedMessage(await readNote(options));
  await control(id, { type: 'reopen' }, options, async (run) => {
    await run.reopen({ note, stage: options.stage });
    return `${run.summary.id} is reopened. \`storyrun wait ${run.name}\` follows it.`;
  });
}

async function readNote({ note, noteFile }: ReopenOptions): Promise<string> {
  const next = 'Give --note TEXT, or --note-file FILE. With - for either, the note is read from standard input.';
  if ((note === undefined) === (noteFile === undefined))
    throw new UserError('`reopen` needs one note that says what is still wanted.', { next });
  if (note !== undefined && note !== '-') return note;

  const file = noteFile === '-' ? undefined : noteFile;
  const text = file === undefined ? decode(await buffer(process.stdin)) : await readText(resolve(file));
  if (typeof text === 'string') return text;
  throw new UserError(`${file ?? 'Standard input'}: ${text.message}`, { next });
}
