const NEWLINE = 10;

/** Drops the lines of a stream that start with a given text. It holds back no more than the length of that text. */
export class LineFilter {
  private readonly start: Buffer;
  /** How many bytes of the prefix the current line has matched, until it is known whether the line is kept. */
  private line: number | 'kept' | 'dropped' = 0;

  constructor(start: string) {
    this.start = Buffer.from(start);
  }

  push(chunk: Buffer): Buffer {
    const kept: Buffer[] = [];
    for (let at = 0; at < chunk.length;) {
      if (typeof this.line === 'number') {
        let matched = this.line;
        while (at < chunk.length && chunk[at] === this.start[matched]) [at, matched] = [at + 1, matched + 1];
        this.line = matched === this.start.length ? 'dropped' : at < chunk.length ? 'kept' : matched;
        if (this.line === 'kept') kept.push(this.start.subarray(0, matched));
        continue;
      }
      const end = chunk.indexOf(NEWLINE, at) + 1;
      if (this.line === 'kept') kept.push(chunk.subarray(at, end || chunk.length));
      if (end > 0) this.line = 0;
      at = end || chunk.length;
    }
    return Buffer.concat(kept);
  }
}
