/** Undefined for a text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** For a value that survives JSON. Workflow code has no `structuredClone`. */
export const copyOf = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;
