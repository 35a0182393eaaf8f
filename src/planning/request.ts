import { text as askText } from '@clack/prompts';
import { itemNamed } from '../backlog/outbox/find.js';
import { outboxDir } from '../backlog/outbox/store.js';
import { isPolled } from '../backlog/trackers/trackers.js';
import type { ForgeSettings, Issue } from '../forge/forge.js';
import { openRepository } from '../forge/forges.js';
import { visibleText } from '../forge/words.js';
import { TrackerError } from '../outbound/errors.js';
import { UserError } from '../platform/errors.js';
import { say } from '../platform/terminal/output.js';
import { quoted } from '../platform/yaml/problem.js';
import { closedBy } from '../project/commits/closing.js';
import { trackerSettings } from '../project/config/tracker.js';
import { shellEnv } from '../run/handle/shell.js';
import { answerTo } from './ask.js';
import type { PlanningContext } from './context.js';
import { requestOfBrief, type Request } from './prompt.js';
import { criteriaOfIssue, requestOfFile } from './spec-request.js';

export interface RequestOptions {
  brief?: string;
  from?: string;
  issue?: string;
  yes?: boolean;
}

export async function readIssue(settings: ForgeSettings, number: number): Promise<Issue> {
  try {
    return await (await openRepository({ settings, env: shellEnv(), isReadOnly: true })).issues.read(number);
  } catch (error) {
    throw error instanceof TrackerError ? new UserError(`Issue ${number} could not be read. ${error.message}`) : error;
  }
}

export function issueNumberIn(text: string): number {
  const number = Number(/^#?(\d{1,9})$/.exec(text)?.[1]);
  if (number) return number;
  throw new UserError(`--issue takes an issue's number, and ${quoted(text)} is none.`);
}

export const sourceOfIssue = (number: number): string => `issue ${number}`;

/** Anybody may have written the issue, so the planner gets only what its page shows. */
export function requestOfIssue({ number, title, body }: Issue): Request {
  const shown = visibleText(body);
  return {
    text: `${visibleText(title)}\n\n${shown}`.trim(),
    source: sourceOfIssue(number),
    closes: [`#${number}`],
    criteria: criteriaOfIssue(shown),
  };
}

function closingIn(text: string): string[] | undefined {
  const closes = closedBy(text);
  return closes.length > 0 ? closes : undefined;
}

async function readRequest(context: PlanningContext, words: string[], options: RequestOptions): Promise<Request> {
  const { place, config } = context;
  const { brief, from, issue, yes } = options;
  if (brief !== undefined) {
    const item = await itemNamed(outboxDir(place.home.dir, place.key), brief);
    if (item.closure) say(`note: the backlog item ${brief} is closed.`, 'yellow');
    const [, filedAs] =
      (isPolled(item.receipt?.tracker) && /\/issues\/(\d+)$/.exec(item.receipt?.reference ?? '')) || [];
    return { ...requestOfBrief(item.brief), closes: filedAs ? [`#${filedAs}`] : undefined };
  }
  if (issue !== undefined)
    return requestOfIssue(await readIssue(trackerSettings(config, place.project.root), issueNumberIn(issue)));
  if (from !== undefined) {
    const { ownWords, ...request } = await requestOfFile(context, from);
    return { ...request, closes: closingIn(ownWords) };
  }
  const asked =
    words.length === 0 && !yes && (await answerTo<string | undefined>(askText({ message: 'What should change?' })));
  const text = asked || words.join(' ');
  return { text, closes: closingIn(text), source: 'the person' };
}

export async function requestFrom(
  context: PlanningContext,
  words: string[],
  options: RequestOptions,
): Promise<Request> {
  const request = await readRequest(context, words, options);
  if (request.text.trim()) return { ...request, text: request.text.trim() };
  throw new UserError('The request is empty.', { next: 'Say what should change, or give --from, --issue or --brief.' });
}
