export interface Manager {
  name: string;
  /** Any of these files marks it. */
  files: string[];
  /** The versions that it is for, as `packageManager` names them. Default: all. */
  versions?: RegExp;
  /** With and without a lock file. */
  lock: string;
  install: string;
  installUnlocked: string;
  run: string;
  exec: string;
  /** Runs the test script; flags for it follow. */
  testWith: string;
  /** Runs a script in every package of a workspace that has it; flags for it follow. */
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
  // Before version 4, `workspaces foreach` takes a plug-in.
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
  /** The word of a script that starts it. */
  word: RegExp;
  /** The package that shows it is in use when no script does, and how to start it then. */
  dependency?: string;
  start: string;
  /** Make it run once and write `report`. */
  flags: string;
  report: string;
  /** Set when the flags have to stand before the files. */
  flagsFirst?: boolean;
  /** What stands for the file in the selection command. */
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
    // Its config may switch coverage on, and one file cannot meet a threshold.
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

/** Scripts that become checks. Of those in one row, the first that exists. */
export const CHECK_SCRIPTS = [
  ['lint'],
  ['typecheck', 'type-check', 'check-types', 'check:types'],
  ['format:check', 'check-format', 'prettier:check'],
];
