import { plural } from '../core/text.js';
import { say } from './output.js';

/** For a command that reads the history. */
export function sayLeftOut(files: number): void {
  if (files > 0)
    say(`Left out: ${plural(files, 'file that is', 'files that are')} damaged or from a newer storyrun.`, 'yellow');
}
