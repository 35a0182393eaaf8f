import type { Secret } from './secrets.js';

/** A pattern has a largest size, so a long value is looked for in pieces. */
const PIECES = /.{1,2047}$|.{1024}/gsu;
const SHORTEST_LINE = 20;
const SHORTEST_MASKED_PREFIX = 8;

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
const escaping = (text: string, characters: RegExp): string =>
  text.replace(characters, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
const inXml = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

/** How a value looks once a program has printed it, and an agent's CLI has quoted that. */
function formsOf(value: string): string[] {
  const json = inJson(value);
  const quoted = [json, json.replaceAll('/', '\\/'), escaping(json, /[\u0080-\uffff]/g), escaping(json, /[<>&]/g)];
  const printed = [value, ...quoted, inXml(value), encodeURIComponent(Buffer.from(value).toString())];
  const base64 = Buffer.from(value).toString('base64');
  // Its last group depends on what follows, such as the line end that `echo` adds.
  return [...printed, ...printed.map(inJson), base64, ...(value.length >= 12 ? [base64.slice(0, -4)] : [])];
}

/** A key of several lines may be printed with its lines numbered or indented. */
const partsOf = (value: string): string[] => [
  ...(value.match(PIECES) ?? []),
  ...(value.includes('\n') ? value.split(/\r?\n/) : []).filter(
    (line) => line.length >= SHORTEST_LINE && line.length < 2048 && !/\s/.test(line),
  ),
];

const isEscaping = (text: string): boolean => (/\\*$/.exec(text.slice(-64))?.[0].length ?? 0) % 2 === 1;

/** Replaces the values of secrets by their names. What was valid JSON or XML stays so. */
export class Mask {
  readonly secrets: Secret[];
  /** Each form's bytes, one to a character, and the name of its secret. */
  private readonly forms = new Map<string, string>();
  private readonly pattern: RegExp;

  constructor(secrets: Secret[]) {
    this.secrets = secrets;
    for (const { name, value } of secrets.toReversed())
      for (const form of partsOf(value).flatMap(formsOf)) this.forms.set(asBytes(form), name.replace(/[^\w.]/g, '_'));
    const longestFirst = [...this.forms.keys()].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(longestFirst.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  }

  /** The names of the secrets that occur. */
  namesIn(text: string | Buffer): string[] {
    if (this.forms.size === 0) return [];
    const found = (typeof text === 'string' ? asBytes(text) : text.toString('latin1')).match(this.pattern) ?? [];
    return [...new Set(found.flatMap((form) => this.forms.get(form) ?? []))];
  }

  bytes(bytes: Buffer): Buffer {
    if (this.namesIn(bytes).length === 0) return bytes;
    return Buffer.from(this.scan(bytes.toString('latin1'), '', () => Infinity).done, 'latin1');
  }

  /** An ellipsis may stand where the text was clipped, in the middle of a secret. */
  text(text: string): string {
    if (this.forms.size === 0) return text;
    const masked = this.namesIn(text).length === 0 ? text : this.bytes(Buffer.from(text)).toString();
    const stream = this.stream();
    const clipped = (part: string): string => Buffer.concat([stream.push(Buffer.from(part)), stream.end()]).toString();
    const parts = masked.split('…');
    return [...parts.slice(0, -1).map(clipped), parts.at(-1)].join('…');
  }

  /** What to search files for, one to a line: every secret, or one. */
  asLines(only?: string): Buffer {
    const forms = [...this.forms].filter(([form, name]) => !form.includes('\n') && (only ?? name) === name);
    return Buffer.from(forms.map(([form]) => `${form}\n`).join(''), 'latin1');
  }

  /** Every text in a value that survives JSON, except under the keys that `spared` matches. */
  value<T>(value: T, spared?: RegExp): T {
    if (typeof value === 'string') return this.text(value) as T;
    if (this.forms.size === 0 || typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.value(item, spared)) as T;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, spared?.test(key) ? item : this.value(item, spared)]),
    ) as T;
  }

  /** For output that comes in chunks. It holds back only an end that may be the start of a secret. */
  stream(): MaskedStream {
    if (this.forms.size === 0) return { push: (chunk) => Buffer.from(chunk), end: () => Buffer.alloc(0) };
    let held = '';
    let written = '';
    return {
      push: (chunk) => {
        const text = held + chunk.toString('latin1');
        const { done, rest } = this.scan(text, written, (from) => this.openEnd(text, from));
        [held, written] = [rest, (written + done.slice(-64)).slice(-64)];
        return Buffer.from(done, 'latin1');
      },
      end: () => {
        const cutShort =
          held.length >= SHORTEST_MASKED_PREFIX && [...this.forms].find(([form]) => form.startsWith(held));
        const rest = cutShort ? `[masked ${cutShort[1]}]` : this.scan(held, written, () => Infinity).done;
        held = written = '';
        return Buffer.from(rest, 'latin1');
      },
    };
  }

  private scan(text: string, before: string, openEnd: (from: number) => number): { done: string; rest: string } {
    let done = '';
    let from = 0;
    let limit = openEnd(0);
    let last = before;
    for (const { 0: form, index } of text.matchAll(this.pattern)) {
      if (index >= limit) break;
      const plain = text.slice(from, index);
      // If a backslash stood just before the secret, it is doubled. Otherwise it would escape our bracket and break the
      // JSON.
      done += `${plain}${isEscaping(last + plain.slice(-64)) ? '\\' : ''}[masked ${this.forms.get(form)}]`;
      [from, last] = [index + form.length, ''];
      if (from > limit) limit = openEnd(from);
    }
    return { done: done + text.slice(from, limit), rest: text.slice(limit) };
  }

  /** Returns where the text ends in what may be the beginning of a secret, or the text's length if it does not. */
  private openEnd(text: string, from: number): number {
    let earliest = text.length;
    for (const form of this.forms.keys()) {
      let at = text.indexOf(form.charAt(0), Math.max(from, text.length - form.length + 1));
      while (at >= 0 && at < earliest && !form.startsWith(text.slice(at))) at = text.indexOf(form.charAt(0), at + 1);
      if (at >= 0) earliest = Math.min(earliest, at);
    }
    return earliest;
  }
}

export interface MaskedStream {
  /** The result is a copy, so the caller may fill its buffer again. */
  push(chunk: Buffer): Buffer;
  /** What was held back. The stream can then start anew. */
  end(): Buffer;
}

/** The engine acts on these fields of an event, so masking them would break the run. */
export const NEVER_MASKED =
  /^(type|kind|code|status|gate|stage|request|plan|tree|commit|base|tip|branch|conversation|paths?|files?|log)$/;
