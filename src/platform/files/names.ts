// A file name is bytes. One that is not UTF-8 keeps each high byte as a lone surrogate, which survives JSON.
import { isUtf8 } from 'node:buffer';

const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export const isUtf8Name = (name: string): boolean => !ESCAPED_BYTE.test(name);

export function bytesOf(text: string): Buffer {
  if (isUtf8Name(text)) return Buffer.from(text);
  const parts = text.split(ESCAPED_BYTE);
  return Buffer.concat(parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))));
}

export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const escape = (byte: string): string => String.fromCharCode(0xdc00 + byte.charCodeAt(0));
  return bytes.toString('latin1').replace(/[^/\t]+/g, (part) => {
    const partBytes = Buffer.from(part, 'latin1');
    return isUtf8(partBytes) ? partBytes.toString() : part.replace(/[\x80-\xff]/g, escape);
  });
}

/** The records of a `-z` output. */
export function splitRecords(output: Buffer): string[] {
  const records = isUtf8(output)
    ? output.toString().split('\0')
    : output
        .toString('latin1')
        .split('\0')
        .map((record) => nameOf(Buffer.from(record, 'latin1')));
  return records.slice(0, -1);
}

export const joinRecords = (records: string[]): Buffer => bytesOf(records.map((record) => `${record}\0`).join(''));

/** Quotes a path for the git commands that read one path per line. */
export function quoteName(name: string): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const bytes = bytesOf(name).toString('latin1');
  return `"${bytes.replace(/[^\w./ -]/g, octal)}"`;
}

export const isWithin = (path: string, folder: string): boolean =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);
