/** Default prices in dollars per million tokens. They are high on purpose: a cap should stop a run early, not late. */
export const TOKEN_RATES = { input: 5, cached: 0.5, output: 30 };
