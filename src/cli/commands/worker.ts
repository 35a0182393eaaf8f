import { progressOn } from '../../engine/progress.js';
import { openHome } from '../../platform/home.js';
import { printError } from '../../platform/terminal/output.js';
import { joinPool } from '../../pool/membership.js';
import { shellEnv } from '../../run/handle/shell.js';
import { workInForeground } from '../../worker/foreground.js';

export default async function worker(): Promise<never> {
  try {
    const home = await openHome();
    await joinPool(home, shellEnv());
    await workInForeground(home, progressOn(process.stderr));
    process.exit(0);
  } catch (error) {
    printError(error);
    process.exit(1);
  }
}
