export const wordsOf = (code: string): string[] => code.match(/[A-Za-z_$][\w$]*/g) ?? [];

/** A word that assertions begin with, in the usual test libraries. */
export const ASSERTION =
  /\b(assert\w*|expect\w*|should\w*|refute\w*|\w*(?:strict|deep)Equal|raises)\b|\bt\.(Error|Fatal)/i;
