// `node run-checks.js INPUT_FILE` runs the checks of a contract or a story in its working folder, and writes what it saw after each.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../platform/errors.js';
import { readTail, writeJson } from '../../platform/files/files.js';
import { needsApp, type AppCheck } from '../../project/app-checks.js';
import { findBrowser } from './find-browser.js';
import { RESULTS_FILE, type CheckOutcome, type ChecksInput } from './job-files.js';
import { checkCommand, checkFile, checkRequest } from './plain-checks.js';
import { startApp } from './start-app.js';

const { app, checks, browser, folder } = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as ChecksInput;
const log = join(folder, 'app.log');
let started: Promise<string> | undefined;

async function run(check: AppCheck, number: number): Promise<CheckOutcome> {
  if ('file' in check) return checkFile(check);
  if ('command' in check) return checkCommand(check, join(folder, `command-${number}.log`));
  if (!app) throw new Error('No `app` says how to start the app.');
  // The app is started only now, so that an earlier command check can have built it.
  const url = (process.env.STORYRUN_APP_URL = await (started ??= startApp({ app, cwd: process.cwd(), log })));
  if ('request' in check) return checkRequest(check, url);
  const { BrowserWontStart, checkInBrowser } = await import('./browser.js');
  const screenshot = join(folder, `screenshot-${number}.png`);
  return checkInBrowser(check, { url, browser: browser ?? (await findBrowser(process.env)), screenshot }).catch(
    (error: unknown) => {
      if (!(error instanceof BrowserWontStart)) throw error;
      return { passed: false, output: error.message, screenshots: [], environment: error.message };
    },
  );
}

const results: CheckOutcome[] = [];
for (const check of checks) {
  const outcome = await run(check, results.length + 1).catch((error: unknown) => ({
    passed: false,
    output: messageOf(error),
    screenshots: [],
  }));
  const said = !outcome.passed && needsApp(check) ? await readTail(log, 1000) : '';
  results.push(
    said && !outcome.output.includes(said.trim())
      ? { ...outcome, output: `${outcome.output}\nThe app printed:\n${said}` }
      : outcome,
  );
  await writeJson(join(folder, RESULTS_FILE), { format: 1, results });
}
process.exit(0);
