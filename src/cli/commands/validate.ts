import { missingBrowser } from '../../gates/app/find-browser.js';
import { GATES } from '../../gates/index.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { findProject } from '../../project/find.js';
import { mergeDiagnostics } from '../../project/source.js';
import { validateProject } from '../../project/validate.js';

export default async function validate(stories: string[], options: { json?: boolean }): Promise<number> {
  const entries = await validateProject(await findProject(process.cwd()), stories, GATES, (plan) =>
    missingBrowser(plan, process.env),
  );
  if (options.json) printJson(entries);
  else {
    // Every story repeats what is wrong with the config; a person needs it once.
    const { errors, warnings } = mergeDiagnostics(...entries);
    for (const warning of warnings) say(`note: ${warning}`, 'yellow');
    for (const error of errors) say(error, 'red');
    for (const { file, ok } of entries) print(`${ok ? 'ok     ' : 'not ok '} ${file}`, ok ? 'green' : 'red');
    if (entries.length === 0) print('The config is ok. There are no stories yet.');
  }
  return entries.every(({ ok }) => ok) ? 0 : 1;
}
