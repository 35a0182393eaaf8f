import { LineSplitter } from '../jobs/lines.js';
import { openWithin } from './files.js';

const CHUNK_BYTES = 256 * 1024;

/** Reads a growing file a line at a time, each line once. Of several copies of it, the first that exists is read. */
export class Tail {
  private offset = 0;
  private readonly splitter = new LineSplitter();

  constructor(private readonly copies: { folder: string; path: string }[]) {}

  /** The lines added since the last call. `last` says that the file is whole, so that an unended line counts too. */
  async *lines(last: boolean): AsyncGenerator<string> {
    for (const { folder, path } of this.copies) {
      const file = await openWithin(folder, path);
      if (!file) continue;
      try {
        const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
        for (let read; (read = (await file.read(buffer, 0, CHUNK_BYTES, this.offset)).bytesRead) > 0;) {
          this.offset += read;
          yield* this.splitter.push(buffer.subarray(0, read));
        }
      } finally {
        await file.close();
      }
      break;
    }
    if (last) yield* this.splitter.end();
  }
}
