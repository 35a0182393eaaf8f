/** The languages that there is a tree-sitter grammar for, by the names of their files. */
const GRAMMARS = {
  javascript: /\.[cm]?jsx?$/,
  typescript: /\.[cm]?ts$/,
  tsx: /\.tsx$/,
  python: /\.py$/,
  go: /\.go$/,
  rust: /\.rs$/,
  java: /\.java$/,
  kotlin: /\.kts?$/,
  'c-sharp': /\.cs$/,
  ruby: /\.rb$/,
  php: /\.php$/,
  bash: /\.(sh|bash|bats)$/,
};
export type Grammar = keyof typeof GRAMMARS;

/** Code that storyrun can run and compare by line, but cannot read. */
const WITHOUT_GRAMMAR = /\.(exs?|scala|swift|dart|c|cc|cpp|h|hpp|vue|svelte)$/;

export const grammarOf = (path: string): Grammar | undefined =>
  (Object.keys(GRAMMARS) as Grammar[]).find((grammar) => GRAMMARS[grammar].test(path));

export const isCode = (path: string): boolean => grammarOf(path) !== undefined || WITHOUT_GRAMMAR.test(path);

/** TypeScript counts too. */
export const isJavaScript = (path: string): boolean => /\.[cm]?[jt]sx?$/.test(path);
export const isPython = (path: string): boolean => grammarOf(path) === 'python';
