import { fsyncSync, openSync, writeSync } from 'node:fs';
import { Mask, type MaskedStream } from '../secrets/mask.js';
import type { OutputCap } from './job.js';
import { MAX_LINE_BYTES } from './lines.js';

export const DEFAULT_CAP: OutputCap = { headBytes: 64 * 1024 * 1024, tailBytes: 2 * MAX_LINE_BYTES };

/** Whether a line of an output file stands for a part that was dropped. */
export const isGap = (line: string): boolean => /^\[storyrun left out \d+ bytes of output\]$/.test(line);

/**
 * An output file that only grows, so that readers can follow it. The head is written as it comes. Of what passes the
 * cap, or finds the disk full, the end is held in memory until `flush`. Only what is kept is masked, so the cap bounds
 * that work too.
 */
export class CappedFile {
  private readonly fd: number;
  private readonly masked: MaskedStream;
  private written = 0;
  private synced = 0;
  /** Bytes that the disk has yet to take; they come before the tail. */
  private pending: Buffer = Buffer.alloc(0);
  private ring: Buffer | undefined;
  private passedThroughRing = 0;

  constructor(
    path: string,
    private readonly cap: OutputCap = DEFAULT_CAP,
    mask: Mask = new Mask([]),
  ) {
    this.masked = mask.stream();
    this.fd = openSync(path, 'a');
  }

  get holdsBack(): boolean {
    return this.pending.length > 0 || this.passedThroughRing > 0;
  }

  write(chunk: Buffer): void {
    const room = this.holdsBack ? 0 : Math.max(this.cap.headBytes - this.written, 0);
    if (chunk.length > room) this.keep(chunk.subarray(room));
    if (room === 0) return;
    this.pending = this.masked.push(chunk.subarray(0, room));
    this.tryPending();
  }

  /** Goes back to writing as it comes, once a full disk has room again. */
  catchUp(): void {
    if (!this.tryPending() || this.written >= this.cap.headBytes) return;
    this.pending = this.takeTail();
    this.tryPending();
  }

  /** Throws while the disk is full, and can then be called again. `isWhole` says that no more output will come. */
  flush(isWhole: boolean = true): void {
    this.writePending();
    this.pending = this.takeTail();
    this.writePending();
    if (isWhole) this.pending = this.masked.end();
    this.writePending();
    if (this.synced < this.written) fsyncSync(this.fd);
    this.synced = this.written;
  }

  private keep(bytes: Buffer): void {
    const ring = (this.ring ??= Buffer.allocUnsafe(this.cap.tailBytes));
    for (let from = 0; from < bytes.length && ring.length > 0;) {
      const copied = bytes.copy(ring, this.passedThroughRing % ring.length, from);
      from += copied;
      this.passedThroughRing += copied;
    }
  }

  private takeTail(): Buffer {
    const { ring = Buffer.alloc(0), passedThroughRing: total } = this;
    this.passedThroughRing = 0;
    if (total <= ring.length) return this.masked.push(ring.subarray(0, total));
    const seam = total % ring.length;
    const tail = Buffer.concat([ring.subarray(seam), ring.subarray(0, seam)]);
    const lines = tail.subarray(tail.subarray(0, -1).indexOf('\n') + 1);
    const gap = Buffer.from(`\n[storyrun left out ${total - lines.length} bytes of output]\n`);
    return Buffer.concat([this.masked.end(), gap, this.masked.push(lines)]);
  }

  private writePending(): void {
    while (this.pending.length > 0) {
      const count = writeSync(this.fd, this.pending);
      this.written += count;
      this.pending = this.pending.subarray(count);
    }
  }

  private tryPending(): boolean {
    try {
      this.writePending();
      return true;
    } catch {
      return false;
    }
  }
}
