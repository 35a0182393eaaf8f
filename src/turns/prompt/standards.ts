import { bytesOf, code, fenced, paragraphs, section, sizeOf } from '../../platform/markdown/compose.js';
import { outlineOf } from '../../platform/markdown/parse.js';
import type { Plan } from '../../project/plan/plan.js';
import type { Rendered } from './fit.js';

const MAX_INLINE_BYTES = 12_000;

/** A long standard is copied to `dir`: the worktree may lack it, or hold another version than the plan's. */
export function standardsSection(standards: Plan['standards'], dir: string): Rendered {
  const files: Rendered['files'] = {};
  const parts = standards
    .filter(({ text }) => text.trim())
    .map(({ name, text }) => {
      const heading = `### ${code(name)}`;
      if (bytesOf(text) <= MAX_INLINE_BYTES) return paragraphs(heading, fenced(text, 'markdown'));
      const path = `${dir}/standards/${name}`;
      files[path] = text;
      return paragraphs(heading, `Read it in ${code(path)} (${sizeOf(bytesOf(text))}).`, outlineOf(text));
    });
  const lead = parts.length > 0 && "These are the project's own rules. The work has to keep them.";
  return { text: section('## Standards', lead, paragraphs(...parts)), files };
}
