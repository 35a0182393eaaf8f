// Imports point down this list, and never run in a circle. That holds for types too.
const FOLDERS = [
  // Entry points.
  ...['cli', 'dashboard', 'worker', 'workflows', 'activities'],
  // Features.
  ...['prove', 'setup', 'status', 'schedules', 'analysis', 'intake', 'planning', 'pool', 'turns', 'batch'],
  ...['follow', 'notifications', 'backlog', 'forge', 'outbound', 'reporting'],
  // The rules of each kind of run, and what all kinds share.
  ...['flows', 'build', 'story', 'refresh', 'run'],
  // These do not know what a run is.
  ...['gates', 'agents', 'project', 'engine', 'platform'],
];

const pointsDown = (folder, index) => ({
  name: `${folder}-imports-only-what-is-below-it`,
  severity: 'error',
  from: { path: `^src/${folder}/` },
  to: { path: '^src/', pathNot: `^src/(${FOLDERS.slice(index).join('|')})/` },
});

export default {
  forbidden: [
    { name: 'no-import-circle', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'folder-is-listed-in-lint/direction.js',
      severity: 'error',
      from: { pathNot: `^src/(${FOLDERS.join('|')})/` },
      to: {},
    },
    ...FOLDERS.map(pointsDown),
  ],
  options: { tsPreCompilationDeps: true, includeOnly: '^src/', tsConfig: { fileName: 'tsconfig.json' } },
};
