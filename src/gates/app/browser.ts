import { chromium, type Page } from 'playwright-core';
import { messageOf } from '../../platform/errors.js';
import { clip, printable } from '../../platform/text.js';
import type { BrowserStep } from '../../project/app-checks.js';
import type { CheckOutcome } from './job-files.js';

const STEP_SECONDS = 15;
const LOAD_MS = 60_000;
const QUIET_MS = 3000;

export class BrowserWontStart extends Error {}

/** Opens the app in a browser of its own, so that no cookie or storage is left from another check. */
export async function withPage<T>(
  url: string,
  browser: string | undefined,
  use: (page: Page) => Promise<T>,
): Promise<T> {
  const opened = await chromium.launch({ executablePath: browser }).catch((cause: unknown) => {
    throw new BrowserWontStart(`${browser} does not start: ${clip(printable(messageOf(cause)), 600)}`, { cause });
  });
  try {
    const page = await opened.newPage({ baseURL: url, viewport: { width: 1280, height: 800 } });
    page.setDefaultTimeout(STEP_SECONDS * 1000);
    page.setDefaultNavigationTimeout(LOAD_MS);
    await page.goto('/');
    return await use(page);
  } finally {
    await opened.close();
  }
}

async function performStep(page: Page, step: BrowserStep): Promise<unknown> {
  if ('goto' in step) return page.goto(step.goto);
  if ('click' in step) return page.locator(step.click).first().click();
  if ('fill' in step) return page.locator(step.fill).first().fill(step.value);
  if ('press' in step) return page.keyboard.press(step.press);
  const text = page.locator(step.within ?? 'body').getByText('see' in step ? step.see : step.not_see);
  const shown = text.filter({ visible: true }).first();
  if ('see' in step) return shown.waitFor();
  // A page that is still loading shows nothing at all.
  await page.waitForLoadState('networkidle', { timeout: QUIET_MS }).catch(() => {});
  return shown.waitFor({ state: 'detached' });
}

export function checkInBrowser(
  { browser: steps, wait_seconds = STEP_SECONDS }: { browser: BrowserStep[]; wait_seconds?: number },
  { url, browser, screenshot }: { url: string; browser: string | undefined; screenshot: string },
): Promise<CheckOutcome> {
  return withPage(url, browser, async (page) => {
    const lines: string[] = [];
    page.on('pageerror', (error) => lines.push(`The page threw: ${clip(error.message, 300)}`));
    page.setDefaultTimeout(wait_seconds * 1000);
    let passed = true;
    for (const step of steps) {
      const fault = await performStep(page, step).then(() => undefined, messageOf);
      lines.push(`${JSON.stringify(step)} ${fault ? `FAILED: ${clip(printable(fault), 400)}` : 'ok'}`);
      passed = fault === undefined;
      if (!passed) break;
    }
    page.setDefaultTimeout(LOAD_MS);
    await page.screenshot({ path: screenshot });
    const shown = clip(await page.locator('body').ariaSnapshot(), 1500);
    return {
      passed,
      output: `${clip(lines.join('\n'), 3000)}\nThe page then showed:\n${shown}`,
      screenshots: [screenshot],
    };
  });
}
