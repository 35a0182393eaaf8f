import { usesImage } from '../../platform/sandbox/settings.js';
import { kindOf, type AppCheck } from '../../project/app-checks.js';
import type { Config } from '../../project/config/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import which from 'which';

const USUAL = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
];

/** storyrun downloads no browser. It uses the one that is installed. */
export async function findBrowser(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  for (const name of env.STORYRUN_BROWSER ? [env.STORYRUN_BROWSER] : USUAL) {
    const path = await which(name, { path: env.PATH ?? '', nothrow: true });
    if (path) return path;
  }
  return undefined;
}

export const GET_BROWSER = 'Install one, or name it in STORYRUN_BROWSER.';

/** A container looks for a browser of its own. */
export const needsLocalBrowser = (config: Config, checks: AppCheck[] = []): boolean =>
  !usesImage(config) && checks.some((check) => kindOf(check) === 'browser');

/** Says so if the story has browser checks that this machine cannot run. */
export async function missingBrowser({ config, story, storyFile }: Plan, env: NodeJS.ProcessEnv): Promise<string[]> {
  if (!needsLocalBrowser(config, story.checks) || (await findBrowser(env))) return [];
  return [`${storyFile} has browser checks, and no Chromium or Chrome was found. ${GET_BROWSER}`];
}
