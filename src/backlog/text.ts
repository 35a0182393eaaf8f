import { bullets, paragraphs } from '../platform/markdown/compose.js';
import { code, inline } from '../platform/markdown/escape.js';
import { prose } from '../platform/markdown/parse.js';
import { clip } from '../platform/text.js';
import { describeEnd } from '../reporting/log/narrate-findings.js';
import { describeSeverity } from '../reporting/report/findings.js';
import type { Brief } from './brief.js';

const short = (text: string): string => clip(text, 2000);

/**
 * Renders a brief's body as Markdown. An agent's words are escaped, so that they cannot mention anyone, link anywhere
 * or hide text.
 */
export function briefText(brief: Brief): string {
  const { body, category, severity, confidence, effort, pipeline, paths, area, ground, note, origin } = brief;
  const end = describeEnd(ground === 'abandoned' ? { kind: 'abandoned', filed: true } : { kind: 'filed', ground });
  return paragraphs(
    prose(body),
    brief.not_in_scope && `**Not in scope:** ${inline(short(brief.not_in_scope))}`,
    '**Details**',
    bullets([
      ...(paths.length > 0 ? [`Files: ${paths.map(code).join(', ')}`] : []),
      `Area: ${area === '.' ? 'the whole project' : code(short(area))}`,
      `Kind: ${category}, ${describeSeverity(severity)}, ${confidence} confidence${effort ? `, effort ${effort}` : ''}`,
      `Pipeline: ${code(pipeline)}${brief.pipeline_is_default ? ' (the default; nobody chose it)' : ''}`,
      `Found by a model in storyrun's run ${code(origin.run)}, as ${origin.finding}, and ${end}.${note ? ` ${inline(short(note))}` : ''}`,
      `Key: ${code(brief.key)}`,
    ]),
  );
}
