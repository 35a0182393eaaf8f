import { resolve } from 'node:path';
import { text as askText } from '@clack/prompts';
import { UserError } from '../../core/errors.js';
import { trackerSettings } from '../../core/outbox/settings.js';
import { requestOfBrief, type Request } from '../../core/planning/prompt.js';
import { quoted } from '../../core/read/problem.js';
import { outboxDir } from '../../host/outbox/store.js';
import { readStream, readText, shownPath } from '../../host/project/source.js';
import { readIssue } from '../../trackers/github/read-issue.js';
import { itemNamed } from '../commands/briefs.js';
import { say } from '../output.js';
import { shellEnv } from '../runs/shell.js';
import { answerTo } from './ask.js';
import type { Bench } from './bench.js';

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
