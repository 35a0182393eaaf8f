import { bytesOf, code, paragraphs, sizeOf } from '../../platform/markdown/compose.js';
import { outlineOf } from '../../platform/markdown/parse.js';
import { MAX_PROMPT_BYTES, fill } from '../../project/pipelines/template.js';

/** Text for an agent, and the files that it points at, by absolute path. Whoever sends the text writes them first. */
export interface Rendered {
  text: string;
  files: Record<string, string>;
}

function pointerTo(path: string, text: string): string {
  const heading = /^#+ .{1,80}(?=\n)/.exec(text)?.[0];
  const where = `This part is too long to stand here (${sizeOf(bytesOf(text))}). It is in ${code(path)}. Read it before you begin: it counts as if it stood here.`;
  return paragraphs(heading, where, outlineOf(text, 12));
}

/** Fills a template, and moves the largest values to files in `dir` until the prompt is within its limit. */
export function fit(template: string, values: Record<string, string>, dir: string): Rendered {
  const files: Rendered['files'] = {};
  const shown = { ...values };
  const largestFirst = Object.entries(values).sort(([, a], [, b]) => bytesOf(b) - bytesOf(a));
  const filled = (): string => `${fill(template, shown).trimEnd()}\n`;
  for (const [name, value] of largestFirst) {
    if (bytesOf(filled()) <= MAX_PROMPT_BYTES) break;
    const path = `${dir}/${name}.md`;
    const pointer = pointerTo(path, value);
    if (bytesOf(pointer) >= bytesOf(value)) continue;
    files[path] = `${value}\n`;
    shown[name] = pointer;
  }
  const text = filled();
  if (bytesOf(text) <= MAX_PROMPT_BYTES) return { text, files };
  // A template that repeats a placeholder can be too long even when every value is only a path.
  const path = `${dir}/task.md`;
  return { text: `Your task is in ${code(path)}. Read all of it, then do it.\n`, files: { ...files, [path]: text } };
}
