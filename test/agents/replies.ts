// What a scripted model answers.
import { shellQuote } from '../../src/platform/text.js';

export const DONE = { text: 'Done.' };
export const bash = (command: string) => ({ tool: 'Bash', input: { command } });

const textOf = (content: string | object) => (typeof content === 'string' ? content : JSON.stringify(content));

/** A shell command that writes these files. */
export const putting = (files: object) =>
  Object.entries(files)
    .map(([path, content]) => `printf %s ${shellQuote(textOf(content))} > ${path}`)
    .join('\n');
export const output = (file: string, content: string | object) => putting({ [`"$STORYRUN_OUTPUTS/${file}"`]: content });

export const COVERS = { covers: [{ criterion: 1, files: ['test/accents.test.js'] }] };
export const PASSED = { status: 'passed', criteria: [{ criterion: 1, met: true, evidence: 'Seen.' }] };
