import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { withPage } from '../../gates/app/browser.js';
import { findBrowser } from '../../gates/app/find-browser.js';
import { UserError, messageOf } from '../../platform/errors.js';

export default async function browse(script: string): Promise<void> {
  const url = process.env.STORYRUN_APP_URL;
  if (!url)
    throw new UserError('No app is running for this shell.', {
      next: "`browse` is for a build's judges, in mid-turn.",
    });
  const browser = await findBrowser(process.env);
  if (!browser)
    throw new UserError('No Chromium or Chrome was found.', { next: 'Judge by requests alone, and say so.' });
  try {
    const { default: use } = (await import(pathToFileURL(resolve(script)).href)) as { default?: unknown };
    if (typeof use !== 'function') throw new Error('its default export must be a function that takes the page');
    await withPage(url, browser, async (page) => use(page));
  } catch (cause) {
    throw new UserError(`${script} failed: ${messageOf(cause)}`, { cause });
  }
}
