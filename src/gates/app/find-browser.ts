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
