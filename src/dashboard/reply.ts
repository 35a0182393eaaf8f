import { printable } from '../platform/text.js';

export interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
  headers?: Record<string, string>;
}

export const content = (type: string, body: Reply['body']): Reply => ({ status: 200, type, body });

export const refusal = (status: number, message: string): Reply => ({
  status,
  type: 'text/plain; charset=utf-8',
  body: `${message}\n`,
});

export const redirect = (path: string): Reply => ({
  status: 303,
  type: 'text/plain',
  body: '',
  headers: { Location: path },
});

/** Control characters are removed from all strings, since some would make a browser draw a line backwards. */
export const json = (value: unknown): Reply =>
  content(
    'application/json; charset=utf-8',
    JSON.stringify(value, (_, part: unknown) => (typeof part === 'string' ? printable(part) : part)),
  );
