import { useFastTemp } from './test/support/fast-temp.js';

useFastTemp();
// For the tests that hand their own environment to a run.
process.env.STORYRUN_NO_DESKTOP = '1';

const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  roots: ['<rootDir>/test'],
};

export const configWithout = (...folders) => ({
  testTimeout: 240_000,
  maxWorkers: 3,
  testSequencer: '<rootDir>/test/support/sequencer.js',
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['**/*.test.ts'],
      testPathIgnorePatterns: ['/test/e2e/', '/fixtures/'],
    },
    {
      ...shared,
      displayName: 'e2e',
      testMatch: ['**/test/e2e/**/*.test.ts'],
      testPathIgnorePatterns: folders,
      globalSetup: '<rootDir>/test/support/start-server.js',
      globalTeardown: '<rootDir>/test/support/stop-server.js',
    },
  ],
});

export default configWithout('/test/e2e/long/');
