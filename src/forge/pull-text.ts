import { paragraphs } from '../platform/markdown/compose.js';
import { code } from '../platform/markdown/escape.js';
import { clip, oneLine, plural } from '../platform/text.js';

/** GitHub refuses a longer title, and a description of more than 65,536 characters. */
const LONGEST_TITLE = 255;
export const LONGEST_BODY = 65_536;
const MARKS = { start: '<!-- storyrun:start -->', end: '<!-- storyrun:end -->' };

export interface PullText {
  id: string;
  report: string;
  /** Commits on the branch after the one that was delivered. */
  laterCommits: number;
  /** Unmerged dependencies: the one whose branch is the base, or those whose commits the diff shows. */
  stackedOn?: string;
  includes: string[];
}

export const titleOf = (message: string): string => oneLine(message.split('\n')[0] ?? '', LONGEST_TITLE);

function leadOf({ laterCommits, stackedOn, includes }: PullText): string {
  return paragraphs(
    stackedOn && `> Stacked on ${code(stackedOn)}. Merge that first.`,
    includes.length > 0 && `> This also holds the commits of ${includes.map(code).join(', ')}. Merge those first.`,
    laterCommits > 0 && `> The branch has ${plural(laterCommits, 'later commit')} that this report does not cover.`,
  );
}

/** The description, given the present one. What a person wrote around the report stays. */
export function bodyOf(text: PullText, present = ''): string {
  const [from, to] = [present.indexOf(MARKS.start), present.lastIndexOf(MARKS.end)];
  const [before, after] =
    from >= 0 && to > from
      ? [present.slice(0, from), present.slice(to + MARKS.end.length)]
      : [present.trim() && `${present.trimEnd()}\n\n`, ''];
  const framed = (report: string): string =>
    `${before}${paragraphs(MARKS.start, leadOf(text), report, MARKS.end)}${after}`;
  const whole = framed(text.report);
  if (whole.length <= LONGEST_BODY) return whole;

  // Said first, since the cut may leave a fence or a fold open.
  const notice = `> The report is cut short. ${code(`storyrun report ${text.id}`)} shows all of it.`;
  const room = LONGEST_BODY - framed(`${notice}\n\n`).length;
  if (room < 1) return present;
  const cut = clip(text.report, room);
  return framed(paragraphs(notice, cut.slice(0, Math.max(cut.lastIndexOf('\n'), 0)).trimEnd()));
}
