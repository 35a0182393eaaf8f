import { resolve } from 'node:path';
import { text as askText } from '@clack/prompts';
import { itemNamed } from '../backlog/outbox/find.js';
import { outboxDir } from '../backlog/outbox/store.js';
import { readIssue } from '../forge/github/read-issue.js';
import { UserError } from '../platform/errors.js';
import { say } from '../platform/terminal/output.js';
import { quoted } from '../platform/yaml/problem.js';
import { trackerSettings } from '../project/config/tracker.js';
import { readStream, readText, shownPath } from '../project/source.js';
import { shellEnv } from '../run/handle/shell.js';
import { answerTo } from './ask.js';
import type { Bench } from './bench.js';
import { requestOfBrief, type Request } from './prompt.js';

export interface RequestOptions {
  brief?: string;
  from?: string;
  issue?: string;
  yes?: boolean;
}

async function readRequest({ place, config }: Bench, words: string[], options: RequestOptions): Promise<Request> {
  const { brief, from, issue, yes } = options;
  if (brief !== undefined) {
    const item = await itemNamed(outboxDir(place.home.dir, place.key), brief);
    if (item.closure) say(`note: the brief ${brief} is closed.`, 'yellow');
    return requestOfBrief(item.brief);
  }
  if (issue !== undefined) {
    const number = Number(/^#?(\d{1,9})$/.exec(issue)?.[1]);
    if (!number) throw new UserError(`--issue takes an issue's number, and ${quoted(issue)} is none.`);
    const { title, body } = await readIssue(trackerSettings(config, place.project.root), shellEnv(), number);
    return { text: `${title}\n\n${body}`, source: `issue ${number}` };
  }
  if (from !== undefined) {
    const text = await (from === '-' ? readStream(process.stdin) : readText(resolve(from)));
    if (typeof text !== 'string') throw new UserError(`${from}: ${text.message}`);
    // The source is committed with the story, and a path outside the project is this machine's business.
    const name = shownPath(place.project, resolve(from)).replace(/^\/.*\//, '');
    return { text, source: from === '-' ? 'standard input' : `the file ${name}` };
  }
  const asked =
    words.length === 0 && !yes && (await answerTo<string | undefined>(askText({ message: 'What should change?' })));
  return { text: asked || words.join(' '), source: 'the person' };
}

export async function requestFrom(bench: Bench, words: string[], options: RequestOptions): Promise<Request> {
  const request = await readRequest(bench, words, options);
  if (request.text.trim()) return { ...request, text: request.text.trim() };
  throw new UserError('The request is empty.', { next: 'Say what should change, or give --from, --issue or --brief.' });
}
