// The machine's own Chromium, kept off the network.
import { chromium } from 'playwright-core';
import { findBrowser } from '../../dist/gates/app/find-browser.js';

const OFFLINE = ['--disable-quic', '--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

export async function launchBrowser() {
  const executablePath = await findBrowser(process.env);
  if (!executablePath) throw new Error('This needs Chromium or Chrome: install one, or name it in STORYRUN_BROWSER.');
  return chromium.launch({ executablePath, args: OFFLINE });
}

/** `outside` lists what the page asked of other hosts, all of it refused. `errors` has what it threw or logged as one. */
export async function openPage(browser, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 800 }, ...options });
  const [outside, errors] = [[], []];
  await context.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => {
      outside.push(route.request().url());
      return route.abort();
    },
  );
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  return { page, context, outside, errors };
}
