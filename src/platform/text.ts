import { createHash } from 'node:crypto';

/* eslint-disable no-control-regex */
const ESCAPE_SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
/* eslint-enable no-control-regex */

export function digestOf(text: string | Uint8Array): string {
  return createHash('sha256').update(text).digest('hex');
}

let segmenter: Intl.Segmenter | undefined;

/** The start of `text` up to `end`, or a little less if that would split an emoji or a letter from its accent. */
export function sliceWhole(text: string, end: number): string {
  // Making a segmenter takes several milliseconds, and a cut between two ASCII characters needs none.
  if (/^[ -~]*$/.test(text.slice(Math.max(end - 1, 0), end + 1))) return text.slice(0, end);
  segmenter ??= new Intl.Segmenter('en');
  return text.slice(0, segmenter.segment(text).containing(end)?.index ?? end);
}

/** Limits a text's length, as for a prompt or a stored message. To fit a terminal's columns, use `clipToWidth`. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${sliceWhole(text, length - 1)}…`;
}

export function oneLine(text: string, length = 200): string {
  return clip(text.replace(/\s+/g, ' ').trim(), length);
}

/** Drops escape sequences and control characters, so that an agent's or a test's text cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, '').replace(CONTROL, '');
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** In UTC, to the second. */
export const formatInstant = (at: number): string => new Date(at).toISOString().replace(/\.\d+/, '');

export function formatCost(usd: number | null): string {
  return usd === null ? 'unknown' : `$${usd.toFixed(2)}`;
}

/** Spells control characters out as JSON does, where dropping them would hide something. Valid JSON keeps its value. */
export function escapeControls(text: string): string {
  return text.replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

/** Formats an estimated duration, rounded so that it does not look exact. */
export function roughly(ms: number): string {
  const [seconds, minutes] = [Math.max(Math.round(ms / 1000), 1), Math.round(ms / 60_000)];
  if (seconds < 90) return `${seconds} s`;
  return minutes < 120
    ? `${minutes} min`
    : `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

export const listPaths = (paths: string[], most = 5): string =>
  paths.slice(0, most).join(', ') + (paths.length > most ? ` and ${paths.length - most} more` : '');
