export interface Manager {
  name: string;
  /** The project uses this package manager if it has any of these files. */
  files: string[];
  /** The versions that this entry applies to, as `packageManager` names them. The default is all. */
  versions?: RegExp;
  /** The lock file's name. `install` is used when it exists, and `installUnlocked` when it does not. */
  lock: string;
  install: string;
  installUnlocked: string;
  run: string;
  exec: string;
  /** The command that runs the test script. Flags for the script are appended to it. */
  testWith: string;
  /** The command that runs a script in every package of a workspace that has it. Flags for the script are appended. */
  each?: (script: string) => string;
}

const yarn = { name: 'yarn', lock: 'yarn.lock', run: 'yarn run', exec: 'yarn run', testWith: 'yarn test' };
// Under CI, yarn refuses to write a lock file unless it is told to.
const berry = { ...yarn, install: 'yarn install --immutable', installUnlocked: 'yarn install --no-immutable' };

export const NPM: Manager = {
  name: 'npm',
  files: ['package-lock.json'],
  lock: 'package-lock.json',
  install: 'npm ci',
  installUnlocked: 'npm install --no-package-lock',
  run: 'npm run',
  exec: 'npx',
  testWith: 'npm test --',
  each: (script) => `npm run ${script} --workspaces --if-present --`,
};

export const MANAGERS: Manager[] = [
  {
    name: 'pnpm',
    files: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
    lock: 'pnpm-lock.yaml',
    install: 'pnpm install --frozen-lockfile',
    installUnlocked: 'pnpm install --no-lockfile',
    run: 'pnpm run',
    exec: 'pnpm exec',
    testWith: 'pnpm run test',
    // A package that fails must not keep the others' tests out of the report.
    each: (script) => `pnpm -r --no-bail run ${script}`,
  },
  // Before version 4, `workspaces foreach` needs a plug-in, so these versions have no `each`.
  { ...berry, files: ['.yarnrc.yml'], versions: /@[23]\./ },
  {
    ...berry,
    files: [],
    versions: /@([4-9]|\d\d)\./,
    // Unless they run in parallel, a package that fails keeps the others' tests out of the report.
    each: (script) =>
      `yarn workspaces foreach --all --exclude . ${script === 'build' ? '--topological-dev' : '--parallel --jobs 2'} run ${script}`,
  },
  {
    ...yarn,
    files: ['yarn.lock'],
    versions: /@1\./,
    install: 'yarn install --frozen-lockfile',
    installUnlocked: 'yarn install --no-lockfile',
    // `yarn workspaces run` stops at the first package that fails, or that lacks the script.
    each: NPM.each,
  },
  NPM,
];

export interface Runner {
  name: string;
  /** Matches the word in a script that starts this runner. */
  word: RegExp;
  /** The dependency that shows this runner is in use when no script names it. `start` is then its command. */
  dependency?: string;
  start: string;
  /** The flags that make it run once and write `report`. */
  flags: string;
  report: string;
  /** Set when the flags have to stand before the files. */
  flagsFirst?: boolean;
  /** The arguments that select one test file. */
  select: string;
  /** Set when it prints nothing while it writes the report. */
  isSilent?: boolean;
}

const jest = {
  flags: '--ci --watchAll=false --json --outputFile=test-report.json',
  report: 'test-report.json',
  select: '--coverage=false --runTestsByPath {file}',
};

export const NODE_TEST: Runner = {
  name: 'node:test',
  word: /^--test$/,
  start: 'node --test',
  flags:
    '--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=junit.xml',
  report: 'junit.xml',
  flagsFirst: true,
  select: '{file}',
};

export const RUNNERS: Runner[] = [
  {
    name: 'vitest',
    word: /(^|\/)vitest(\.mjs)?$/,
    dependency: 'vitest',
    start: 'vitest',
    flags: '--run --reporter=default --reporter=junit --outputFile.junit=junit.xml',
    report: 'junit.xml',
    // The project's config may switch coverage on, and one test file cannot meet a coverage threshold.
    select: '--coverage.enabled=false {file}',
  },
  { ...jest, name: 'jest', word: /(^|\/)jest(\.js)?$/, dependency: 'jest', start: 'jest' },
  { ...jest, name: 'react-scripts', word: /^react-scripts$/, start: 'react-scripts test' },
  {
    name: 'mocha',
    word: /(^|\/)_?mocha(\.js)?$/,
    dependency: 'mocha',
    start: 'mocha',
    flags: '--reporter=xunit --reporter-option=output=junit.xml',
    report: 'junit.xml',
    // mocha adds the file to the `spec` of its config, so every other file has to be ignored.
    select: "--ignore '!'{file} {file}",
    isSilent: true,
  },
  NODE_TEST,
];

/** The package scripts that become `check_commands`. From each row, the first one that exists is taken. */
export const CHECK_SCRIPTS = [
  ['lint'],
  ['typecheck', 'type-check', 'check-types', 'check:types'],
  ['format:check', 'check-format', 'prettier:check'],
];
