import { installService, uninstallService } from '../../engine/service.js';
import { openHome } from '../../platform/home.js';
import { print, say } from '../../platform/terminal/output.js';

export default async function service(action: 'install' | 'uninstall'): Promise<void> {
  const home = await openHome();
  if (action === 'install') {
    const { file, note } = await installService(home);
    print(`Wrote ${file}. The engine now starts at login.`);
    say(note, 'dim');
  } else {
    const file = await uninstallService(home);
    print(file ? `Removed ${file}. The engine no longer starts at login.` : 'No service is installed for this home.');
  }
}
