// JSON's escapes are TOML's, but TOML also wants DEL escaped.
const quoted = (text: string): string => JSON.stringify(text).replaceAll('\x7f', '\\u007f');

function inlineToml(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${quoted(key)}=${inlineToml(each)}`).join(',')}}`;
}

/** Turns settings into flags, which override the person's config and the repository's. A key may be a dotted path. */
export const settingFlags = (settings: Record<string, unknown>): string[] =>
  Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : ['-c', `${key}=${inlineToml(value)}`],
  );
