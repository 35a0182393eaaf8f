/** How the slow parts of starting the engine are shown. */
export interface Progress {
  say(message: string): void;
  /** Starts a progress bar for one download. */
  meter(totalBytes: number | undefined): { add(bytes: number): void; end(): void };
}

export const quiet: Progress = { say() {}, meter: () => ({ add() {}, end() {} }) };

const BAR_WIDTH = 30;
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);

/** A bar on a terminal, and a line for each quarter elsewhere. */
export function progressOn(stream: { isTTY?: boolean; write(text: string): unknown }): Progress {
  return {
    say: (message) => void stream.write(`${message}\n`),
    meter(total) {
      let [received, shown] = [0, 0];
      return {
        add(bytes) {
          received += bytes;
          const share = total ? Math.min(received / total, 1) : 0;
          const step = total ? Math.floor(share * (stream.isTTY ? 100 : 4)) : Math.floor(received / 1e7);
          if (step === shown) return;
          shown = step;
          const amount = `${megabytes(received)}${total ? ` of ${megabytes(total)}` : ''} MB`;
          const bar = '#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
          stream.write(stream.isTTY ? `\r  [${bar}] ${amount}` : `  ${amount}\n`);
        },
        end: () => void (stream.isTTY && shown > 0 && stream.write('\n')),
      };
    },
  };
}
