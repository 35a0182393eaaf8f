// Each comment of storyrun's ends with a hidden mark that says what it is about. That is how storyrun knows its own
// comments even under a person's token, and how it finds one whose posting a crash has left in doubt.
import { digestOf } from '../platform/text.js';
import type { Comment } from './forge.js';

/** A comment to post. There is never a second one with the same key. */
export interface Reply {
  key: string;
  text: string;
  thread?: string;
}

const MARK = /^<!-- storyrun: ([0-9a-f]{24}) -->$/;

/** `secret` keeps anybody else from posting the mark first, which would silence storyrun. */
const markOf = (secret: string, key: string): string => digestOf(`${secret} ${key}`).slice(0, 24);

const markIn = ({ body }: Comment): string | undefined => MARK.exec(body.trimEnd().split('\n').at(-1) ?? '')?.[1];

export const withMark = (text: string, secret: string, key: string): string =>
  `${text}\n\n<!-- storyrun: ${markOf(secret, key)} -->`;

export const isOwn = (comment: Comment): boolean => markIn(comment) !== undefined;

export const findMarked = (comments: Comment[], secret: string, key: string): Comment | undefined =>
  comments.find((comment) => markIn(comment) === markOf(secret, key));
