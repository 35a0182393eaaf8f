import { say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';

/** Tells the person how many files of the history could not be read. */
export function warnOfUnreadable(files: number): void {
  if (files > 0)
    say(`Left out: ${plural(files, 'file that is', 'files that are')} damaged or from a newer storyrun.`, 'yellow');
}
