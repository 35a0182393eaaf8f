// Reads the items of path lists. People write a path with its reason, in backticks, or several to a line. Read
// literally, such an item would match no file and protect nothing.

interface PathEntry {
  path: string;
  reason: string | undefined;
}

/** A path in quotes or backticks, or one with no space. A comma between braces belongs to its glob. */
const FIRST_PATH =
  /^(?:`([^`]+)`|"([^"]+)"|'([^']+)'|[“‘]([^”’]+)[”’]|((?:\{[^}\s]*\}|[^\s,;])+?)(?=[\s,;]|(?<=\.\w+|\/)[–—]|:\s|:?$))/;
const NEXT_PATH = /^\s*(?:[,;]\s*(?:(?:and|or)\s+)?|(?<=\s)(?:(?:and|or|[&+/|])\s+|(?=`)))/;
const REASON = /^(?:\s+\((.*)\)\.?|(?:\s+(?:#|\/\/|(?:--?|->|=>)(?=\s))|\s*[–—]|:(?=\s|$))\s*(.*))$/s;
/** Text that ends like a file or folder name. What follows it after a space is probably not part of the path. */
const WHOLE_PATH = /(\.\w+|[/*}])$/;
/** Splits an item such as `a.js - why, b.js - why`, where the first reason would otherwise swallow the second path. */
const BEFORE_NEXT_ENTRY = /^(\S+(?:\s+(?:--?|[–—])|:)\s.*?)[,;]\s+(\S+(?:\.\w+|\/)`?(?:\s+(?:--?|[–—])|:)\s.*)$/s;

function reasonIn(rest: string): { reason: string | undefined } | undefined {
  const match = REASON.exec(rest);
  return rest === '' || match ? { reason: match?.[1] || match?.[2] || undefined } : undefined;
}

/** Undefined when `text` does not start with something that is surely a whole path. */
function entriesAtStart(text: string): PathEntry[] | undefined {
  const match = FIRST_PATH.exec(text);
  const path = match?.slice(1).find(Boolean);
  if (!match || !path) return undefined;
  const rest = text.slice(match[0].length);
  const isQuoted = match[5] === undefined;
  const isWhole = isQuoted || WHOLE_PATH.test(path);

  const [aside = '', ownReason] = /^\s+\(([^()]*)\)(?=[,;]|\s+(?:and|or|&)\s)/.exec(rest) ?? [];
  const [joint] = NEXT_PATH.exec(rest.slice(aside.length)) ?? [];
  if (joint && (isWhole || /[,;]/.test(joint))) {
    const tail = rest.slice(aside.length + joint.length);
    // A tail that starts with a file's name is not taken as a reason, or that file would silently stay unprotected.
    const isMorePaths = WHOLE_PATH.test(tail.replace(/\s.*/s, ''));
    const others = isMorePaths ? pathEntries(tail) : tail ? entriesAtStart(tail) : [];
    if (others) return [{ path, reason: ownReason ?? others[0]?.reason }, ...others];
    if (isWhole) return [{ path, reason: ownReason ?? tail }];
  }
  // In `docs/Notes - old.md` the dash is part of a name.
  const given = isWhole || /^:|^\s+[(#]/.test(rest) || !WHOLE_PATH.test(rest) ? reasonIn(rest) : undefined;
  if (given) return [{ path, ...given }];
  return isQuoted && /^\.?(\s|$)/.test(rest)
    ? [{ path, reason: rest.replace(/^\./, '').trim() || undefined }]
    : undefined;
}

/** The paths in one item of a list such as `do_not_modify`, each with the reason that was given for it. */
export function pathEntries(item: string): PathEntry[] {
  const text = item.trim();
  const [, first, others] = BEFORE_NEXT_ENTRY.exec(text) ?? [];
  if (first && others) return [first, others].flatMap(pathEntries);
  const entries = entriesAtStart(text);
  if (entries) return entries;
  // What remains is a name with spaces in it.
  const [, path = text, rest = ''] =
    /^(.*?\S)(\s+(?:\(.*\)|#.*))$/s.exec(text) ?? /^(.*?(?:\.\w+|\/))((?:\s+(?:--?|[–—])|:)\s.*)$/s.exec(text) ?? [];
  return [{ path, reason: reasonIn(rest)?.reason }];
}

export const pathsIn = (items: readonly string[] = []): string[] => items.flatMap(pathEntries).map(({ path }) => path);
