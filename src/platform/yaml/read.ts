import { LineCounter, parseDocument, type YAMLError } from 'yaml';
import type { z } from 'zod';
import { toYaml } from './dialect.js';
import { explain } from './issues.js';
import { unreadable, type Path, type Reading } from './problem.js';
import { shapeOf } from './shape.js';
import { pathKey, valuesOf } from './values.js';

const INDENTATION = 'This line does not fit here. Check its indentation, and that a key is followed by ": ".';
const PLAINER: Partial<Record<YAMLError['code'], string>> = {
  MULTIPLE_DOCS: 'A second document starts here. A file holds one.',
  BLOCK_AS_IMPLICIT_KEY: INDENTATION,
  MULTILINE_IMPLICIT_KEY: INDENTATION,
  RESOURCE_EXHAUSTION: 'The values are nested too deeply.',
};

/** Reads YAML, or the looser dialect that people write for it, into what `schema` describes. */
export function readWith<T>(schema: z.ZodType<T>, text: string): Reading<T> {
  const conflict = text.split('\n').findIndex((line) => line.startsWith('<<<<<<< '));
  if (conflict >= 0) return unreadable([{ line: conflict + 1, message: 'A merge conflict is still marked here.' }]);
  const fence = text.split('\n').findIndex((line) => line.startsWith('```'));
  if (fence >= 0) return unreadable([{ line: fence + 1, message: 'This is a Markdown code fence. Remove it.' }]);
  const shape = shapeOf(schema);
  const draft = toYaml(text, shape);
  if (draft.errors.length > 0) return unreadable(draft.errors);

  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line || 1;
  const document = parseDocument(draft.yaml, { lineCounter, prettyErrors: false, uniqueKeys: false });
  // Only the first syntax error is reported, since the rest follow from it. An unknown tag is only a warning to YAML,
  // but drops a word.
  const broken = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (broken) {
    const message = PLAINER[broken.code] ?? `This is not valid YAML: ${broken.message}.`;
    return unreadable([{ line: lineAt(broken.pos[0]), message }]);
  }

  const values = valuesOf(document, shape, lineAt);
  if ('message' in values) return unreadable([values]);
  const lineOf = (path: Path): number =>
    values.lines.get(pathKey(path)) ?? (path.length > 0 ? lineOf(path.slice(0, -1)) : 1);
  const parsed = schema.safeParse(values.value);
  const misfits = (parsed.error?.issues ?? [])
    .flatMap((issue) => explain(issue, values.value))
    .filter(({ path }) => values.lines.has(pathKey(path)) || !values.misspelt.has(pathKey(path)))
    .map(({ path, message }) => ({ line: lineOf(path), message }));
  const errors = [...values.errors, ...misfits];
  return { value: parsed.data, asWritten: values.value, errors, warnings: draft.warnings, lineOf };
}
