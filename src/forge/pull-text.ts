import { paragraphs } from '../platform/markdown/compose.js';
import { code } from '../platform/markdown/escape.js';
import { clip, oneLine, plural } from '../platform/text.js';

/** These are GitHub's limits: it refuses a longer title or description. */
const LONGEST_TITLE = 255;
export const LONGEST_BODY = 65_536;
const MARKS = { start: '<!-- storyrun:start -->', end: '<!-- storyrun:end -->' };

export interface PullText {
  id: string;
  report: string;
  /** How many commits the branch has after the one that was delivered. */
  laterCommits: number;
  /**
   * `stackedOn` is the unmerged dependency whose branch is the base. `includes` are those whose commits show in the
   * diff.
   */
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

/** The report comes first, since a template that nobody has filled in yet says nothing. */
export const firstBodyOf = (text: PullText, template: string): string =>
  bodyOf(text, paragraphs(MARKS.start + MARKS.end, template));

/** Returns the description with the report in it. Whatever a person wrote around the report in `present` is kept. */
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

  // The notice comes first, since the cut may leave a code fence or a folded section open.
  const notice = `> The report is cut short. ${code(`storyrun report ${text.id}`)} shows all of it.`;
  const room = LONGEST_BODY - framed(`${notice}\n\n`).length;
  if (room < 1) return present;
  const cut = clip(text.report, room);
  return framed(paragraphs(notice, cut.slice(0, Math.max(cut.lastIndexOf('\n'), 0)).trimEnd()));
}
