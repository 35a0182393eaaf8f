import { availableParallelism } from 'node:os';
import { useFastTemp } from './test/support/fast-temp.js';

useFastTemp();
// Some tests hand their own environment to a run, which must not show notifications on this desktop.
process.env.STORYRUN_NO_DESKTOP = '1';
// Reading a bundle of certificates triples the time that Node takes to start, and the tests call only loopback.
delete process.env.NODE_EXTRA_CA_CERTS;

const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  roots: ['<rootDir>/test'],
};

/** The configuration for every test file whose path matches none of the patterns. */
export const configWithout = (...patterns) => ({
  testTimeout: 240_000,
  // One more than there are cores, since a test often waits for another process.
  maxWorkers: Math.min(availableParallelism() + 1, 8),
  testSequencer: '<rootDir>/test/support/sequencer.js',
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['**/*.test.ts'],
      testPathIgnorePatterns: ['/test/e2e/', '/test/workflows/', '/fixtures/', ...patterns],
    },
    // These share one Temporal server, which starts only when one of them is run.
    {
      ...shared,
      displayName: 'e2e',
      testMatch: ['**/test/{e2e,workflows}/**/*.test.ts'],
      testPathIgnorePatterns: patterns,
      globalSetup: '<rootDir>/test/support/start-server.js',
      globalTeardown: '<rootDir>/test/support/stop-server.js',
    },
  ],
});

export default configWithout('\\.system\\.test\\.ts$');
