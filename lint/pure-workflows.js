// Temporal replays a workflow, so nothing that it loads may do I/O, in whichever folder that code lies. Only what is
// left after compiling counts, so a rule may use the type of anything.
const PURE_PACKAGES = [
  '@temporalio/(workflow|common)',
  'zod',
  'yaml',
  'picomatch',
  'fastest-levenshtein',
  'fast-string-(truncated-)?width',
  'markdown-table',
];

export default {
  forbidden: [
    {
      name: 'workflows-load-only-pure-code',
      severity: 'error',
      from: {},
      to: { pathNot: ['^src/', '^(path|crypto)$', `node_modules/(${PURE_PACKAGES.join('|')})/`] },
    },
  ],
  options: {
    doNotFollow: 'node_modules',
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'default'] },
  },
};
