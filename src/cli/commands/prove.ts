import { appendFile } from 'node:fs/promises';
import { prefixOf } from '../../platform/git/workspace/layout.js';
import { print, printJson, printLines, say } from '../../platform/terminal/output.js';
import { plainLine } from '../../prove/plain-line.js';
import { proveRange } from '../../prove/prove.js';
import { asAnnotations, asMarkdown, asText } from '../../prove/render.js';
import { shellEnv } from '../../run/handle/shell.js';
import { STOP_SIGNALS } from '../../setup/doctor/temporary-clone.js';

interface Options {
  strict?: boolean;
  json?: boolean;
  markdown?: boolean;
  github?: boolean;
}

export default async function prove(range: string | undefined, options: Options): Promise<number> {
  // The handlers stay until the process ends, so that a second Ctrl-C cannot cut the clean-up short.
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());
  const said = new Set<string>();
  const note = (text: string): void => {
    if (!said.has(text)) say(plainLine(text), 'dim');
    said.add(text);
  };

  const request = { cwd: process.cwd(), range, isStrict: !!options.strict, env: shellEnv(), signal: stop.signal, note };
  const proven = await proveRange(request).catch((error: unknown) => {
    if (!stop.signal.aborted) throw error;
  });
  if (!proven || stop.signal.aborted) {
    say('Stopped before the gates had ended.');
    return 130;
  }

  const { project, result } = proven;
  if (options.json) printJson(result);
  else if (options.markdown) print(asMarkdown(result));
  else printLines(asText(result));
  if (options.github) {
    for (const line of asAnnotations(result, prefixOf(project))) print(line);
    const summaryFile = process.env.GITHUB_STEP_SUMMARY;
    if (summaryFile) await appendFile(summaryFile, `${asMarkdown(result)}\n`);
    else say('GITHUB_STEP_SUMMARY is not set, so no job summary was written.', 'yellow');
  }
  return result.ok ? 0 : 2;
}
