// What of a comment may reach an agent, and whether it is meant for storyrun.
import { printable } from '../platform/text.js';
import type { Comment, Repository } from './forge.js';
import { isOwn } from './marks.js';

const CODE = /(`+)[^]*?\1|^ *~~~[^]*?^ *~~~/gm;
/** A forge hides a comment, and the definition of a link, from whoever reads the page. Code shows them. */
const HIDDEN = new RegExp(
  String.raw`(${CODE.source.replace('\\1', '\\2')})|<!--[^]*?(?:-->|(?![^]))|^ {0,3}\[[^\]\n]+\]: *(?:#|<>).*`,
  'gm',
);
const QUOTATION = /<blockquote[^]*<\/blockquote>|(?:^[ \t]*(?:[-*+] +|\d+[.)] +)?>[^\n]*\n?)+/gim;
const ADDRESS = /^[ \t]*(?:[/@]storyrun(?![\w/.-]\w|\w)[:,]?|storyrun[:,])[ \t]*|(?<=\s)@storyrun(?![\w/.-]\w|\w)/im;

/** Leaves out what a person who read the page would not have seen. */
export const visibleText = (body: string): string =>
  printable(body.replace(/\r\n?/g, '\n'))
    .replace(/[\u{e0000}-\u{e007f}]/gu, '')
    .replace(HIDDEN, (_, code?: string) => code ?? '')
    .trim();

/**
 * A quotation is somebody else's text, and no later look can tell whose, since they may have deleted it. Quotations are
 * taken out first, so that nothing in one can open a code block or a hidden comment.
 */
export const ownWords = (body: string): string =>
  visibleText(body.replace(/\r\n?/g, '\n').replace(QUOTATION, '(a quotation is left out)\n'));

export const isAddressed = (comment: Comment): boolean =>
  !isOwn(comment) && ADDRESS.test(ownWords(comment.body).replace(CODE, '`code`'));

/** What a comment asks for. */
export const requestIn = ({ body }: Comment): string => ownWords(body).replace(ADDRESS, '').trim();

/** Returns the comments whose authors may write to the repository. Only such people can edit another's comment. */
export async function byWriters(comments: Comment[], { mayWrite }: Pick<Repository, 'mayWrite'>): Promise<Comment[]> {
  const writers = new Set<string | undefined>();
  for (const author of new Set(comments.map((comment) => comment.author)))
    if (author && (await mayWrite(author))) writers.add(author);
  return comments.filter(({ author }) => writers.has(author));
}
