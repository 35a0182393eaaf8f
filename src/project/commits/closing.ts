// A forge closes an issue when a merged commit or pull request says "Closes #412". Only a person's words may do that.
import { printable } from '../../platform/text.js';
import type { Plan } from '../plan/plan.js';

const KEYWORD = String.raw`\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))`;
const ISSUE = String.raw`(?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+|https?://[\w.:-]+(?:/[\w.-]+)+/issues/\d+`;
const CLOSING = new RegExp(String.raw`(?<!(?:\bnot|n't|\bnever|\bpart(?:ial)?ly)\s+)${KEYWORD}:?\s+(${ISSUE})\b`, 'gi');

export const isIssueReference = (text: string): boolean => new RegExp(`^(?:${ISSUE})$`, 'i').test(text);

/** The issues that a person's text closes. What it only quotes does not count, since that may be an agent's line. */
export function closedBy(text: string): string[] {
  const prose = text.replace(/^ *>.*/gm, '').replace(/(`+)[^]*?\1/g, '');
  return [...new Set([...prose.matchAll(CLOSING)].map(([, issue]) => issue as string))];
}

/** An agent wrote a build's sprints, and the story that `plan` made. */
export const isAgentsText = ({ build, story }: Pick<Plan, 'build' | 'story'>): boolean =>
  Boolean(build || story.approval);

/** Takes them from a story that the person wrote, from their request to `plan`, and from their messages. A reviewer's comment closes nothing. */
export function issuesToClose(
  plan: Pick<Plan, 'build' | 'story'>,
  messages: { text: string; source?: object }[],
): string[] {
  const { story, acceptance_criteria, approval } = plan.story;
  const written = isAgentsText(plan) ? [] : [story.title, story.description ?? '', ...acceptance_criteria];
  const texts = [...written, ...messages.flatMap(({ text, source }) => (source ? [] : text))];
  return [...new Set([...(approval?.closes ?? []).filter(isIssueReference), ...texts.flatMap(closedBy)])];
}

const CLOSING_SENTENCE = new RegExp(
  String.raw`(?<=^|[.!?] )(?:[-*] )?${KEYWORD}:? +(?:${ISSUE})(?:\.(?=\s|$)|(?=\s*$))`,
  'gim',
);

/** Drops each sentence that only says "Closes #412", for a text that is followed by the issues that it closes. */
export const withoutClosingSentences = (text: string): string => text.replace(CLOSING_SENTENCE, '').trim();

/** This is wider than what a person may close, since it has to cover every forge's words and references. */
const ACTING = new RegExp(
  String.raw`(${KEYWORD}|\breopen(?:s|ed)?|\bimplement(?:s|ed|ing)?)([:\s]+)(?=(?:issues?\s+)?(?:${ISSUE}|[\w./-]*[#!]\d))`,
  'gi',
);

/** Control characters go first, since dropping one later could join the halves of a keyword. */
export const withoutClosing = (text: string): string => printable(text).replace(ACTING, '$1$2the problem in ');

/** Rewords whatever a forge, a CI service or a release tool would obey in a commit's message. */
export const withoutCommands = (text: string): string =>
  withoutClosing(text)
    .replace(/\[((?:skip|no)[\s-]+(?:ci|actions)|(?:ci|actions)[\s-]+skip)\]/gi, '($1)')
    .replace(/\b(BREAKING[\s-]+CHANGES?|skip-checks|Release-As|Storyrun-\w+|[\w-]+(?:ed|-off)-by):/gi, '$1,');
