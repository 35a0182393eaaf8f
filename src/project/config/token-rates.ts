/** Dollars for a million tokens. They are on the high side, since a cap should come early rather than late. */
export const TOKEN_RATES = { input: 5, cached: 0.5, output: 30 };
