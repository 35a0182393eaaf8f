import { openHome } from '../../host/home.js';
import { joinPool } from '../../host/pool/settings.js';
import { workInForeground } from '../../worker/foreground.js';
import { progressOn } from '../../worker/progress.js';
import { printError } from '../output.js';
import { shellEnv } from '../runs/shell.js';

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
