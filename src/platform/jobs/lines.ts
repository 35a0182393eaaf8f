export const MAX_LINE_BYTES = 4 * 1024 * 1024;
const NEWLINE = 10;

/** Splits a stream into lines in bounded memory: what passes `maxBytes` in one line is dropped. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private size = 0;

  constructor(private readonly maxBytes: number = MAX_LINE_BYTES) {}

  *push(chunk: Buffer): Generator<string> {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, start);
      const part = chunk.subarray(start, Math.min(end < 0 ? chunk.length : end, start + this.maxBytes - this.size));
      this.size += part.length;
      if (end < 0) {
        // The bytes are copied, since the caller reuses its buffer.
        if (part.length > 0) this.parts.push(Buffer.from(part));
        return;
      }
      yield this.take(part);
      start = end + 1;
    }
  }

  /** A last line that has no line end. */
  *end(): Generator<string> {
    if (this.size > 0) yield this.take(Buffer.alloc(0));
  }

  private take(last: Buffer): string {
    const line = this.parts.length > 0 ? Buffer.concat([...this.parts, last]) : last;
    this.parts = [];
    this.size = 0;
    return line.toString();
  }
}
