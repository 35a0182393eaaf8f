import { execFileSync } from 'node:child_process';
import { constants, openSync, readSync, unlinkSync } from 'node:fs';
import { Socket } from 'node:net';
import { hasCode } from '../errors.js';

const CHUNK_BYTES = 64 * 1024;
/** This is enough to empty the largest pipe, yet ends even if a writer never stops. */
const DRAIN_CHUNKS = 32;

export interface Pipe {
  writeFd: number;
  /** Delivers what is waiting. True once no process holds the pipe open. */
  drain(): boolean;
}

/**
 * Real pipes, one for each path. Node's own are sockets, which cannot be shared by stdout and stderr, and on which a
 * script's `> /dev/stderr` fails.
 */
export function openPipes(readers: { path: string; onData: (chunk: Buffer) => void }[], searchPath = ''): Pipe[] {
  const env = { PATH: `/usr/bin:/bin:${searchPath}` };
  execFileSync('mkfifo', ['-m', '600', ...readers.map(({ path }) => path)], { env, stdio: 'pipe' });
  return readers.map(({ path, onData }) => {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writeFd = openSync(path, constants.O_WRONLY);
    unlinkSync(path);
    const socket = new Socket({ fd, readable: true, writable: false }).on('data', onData);
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);

    function drain(): boolean {
      try {
        for (let chunks = 0; chunks < DRAIN_CHUNKS; chunks++) {
          const count = socket.destroyed ? 0 : readSync(fd, buffer);
          if (count === 0) return true;
          onData(buffer.subarray(0, count));
        }
      } catch (error) {
        if (!hasCode(error, 'EAGAIN')) throw error;
      }
      return false;
    }
    return { writeFd, drain };
  });
}
