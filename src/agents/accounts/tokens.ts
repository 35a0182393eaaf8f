/** `input` is all that the model read. `cached` is the part of it that came from the vendor's cache. */
export interface Tokens {
  input: number;
  cached: number;
  output: number;
}

export const NO_TOKENS: Tokens = { input: 0, cached: 0, output: 0 };

/** Adds up the counts that are known. Returns null when none is. */
export function sumTokens(counts: (Tokens | null | undefined)[]): Tokens | null {
  const known = counts.flatMap((count) => count ?? []);
  const sum = (kind: keyof Tokens): number => known.reduce((total, count) => total + count[kind], 0);
  return known.length > 0 ? { input: sum('input'), cached: sum('cached'), output: sum('output') } : null;
}

export function formatTokens({ input, output }: Tokens): string {
  const count = (n: number): string =>
    n < 1000 ? String(n) : n < 999_950 ? `${(n / 1000).toFixed(1)}k` : `${(n / 1e6).toFixed(1)}M`;
  return `${count(input)} tokens in, ${count(output)} out`;
}

export const estimateUsd = ({ input, cached, output }: Tokens, rates: Tokens): number =>
  Math.round((input - cached) * rates.input + cached * rates.cached + output * rates.output) / 1e6;
