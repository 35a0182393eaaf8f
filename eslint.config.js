import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Imports point one way: a folder may use only the folders listed for it.
const MAY_IMPORT = {
  core: [],
  workflows: ['core'],
  host: ['core'],
  agents: ['core', 'host'],
  gates: ['core', 'host'],
  checks: ['core', 'host', 'gates'],
  trackers: ['core', 'host'],
  activities: ['core', 'host', 'agents', 'gates', 'checks', 'trackers'],
  worker: ['core', 'host', 'agents', 'gates', 'checks', 'trackers', 'activities'],
  dashboard: ['core', 'host', 'agents', 'worker'],
  cli: ['core', 'host', 'agents', 'gates', 'checks', 'trackers', 'worker', 'dashboard'],
};
const NO_IO = { regex: '^(node:(?!path$|crypto$)|execa$|simple-git$)', message: 'This folder does no I/O.' };

// From a subfolder, one `../` stays inside the layer, where a name such as `gates` may occur again.
const DEPTHS = { '*': 1, '*/**/*': 2 };

const layer = (folder, allowed, [files, ups]) => {
  const closed = Object.keys(MAY_IMPORT).filter((other) => other !== folder && !allowed.includes(other));
  const upward = {
    regex: `^(\\.\\./){${ups},}(${closed.join('|')})/`,
    message: `src/${folder} may import only: ${allowed.join(', ') || 'itself'}.`,
    allowTypeImports: folder === 'workflows',
  };
  const patterns = ['core', 'workflows'].includes(folder) ? [upward, NO_IO] : [upward];
  return {
    files: [`src/${folder}/${files}.{ts,tsx}`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
};

export default tseslint.config(
  { ignores: ['dist', 'templates', 'test/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] },
  },
  { files: ['test/**'], languageOptions: { globals: globals.jest } },
  {
    files: ['src/**/*.{ts,tsx}'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  Object.entries(MAY_IMPORT).flatMap(([folder, allowed]) =>
    Object.entries(DEPTHS).map((depth) => layer(folder, allowed, depth)),
  ),
);
