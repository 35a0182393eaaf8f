import { gateSettingsOf } from '../../src/build/steps.js';
import { FEATURE, LOWER, REGRESSION, openGates, testFile } from '../gates/support.js';
import { contract } from './samples.js';
import { BuildSimulator } from './simulator.js';

function settingsFor(terms = {}, more = {}) {
  const { plan, state } = new BuildSimulator({ 'contract-author': [contract(terms)] }).run('check');
  return gateSettingsOf(plan, { ...state.build, ...more });
}

it('lets a sprint remove only the tests that its contract names', async () => {
  const { judge } = await openGates();
  const change = { ...REGRESSION, 'test/slug.test.js': testFile(LOWER) };
  const allowed = await judge(change, settingsFor({ removes_tests: ['joins words'] }));
  expect([allowed.red, allowed.expectations]).toEqual([[], []]);
  expect(allowed.gate.census.summary).toContain('1 that the contract removes');

  const refused = await judge(change, settingsFor({ removes_tests: ['lowers case'] }));
  expect(refused.red).toEqual(['census']);
  expect(refused.gate.census.evidence).toEqual([expect.stringMatching(/^Gone: .*joins words/)]);
});

it('needs a failing test, unless the contract waives it or release 0.1.0 began the build', async () => {
  const { judge } = await openGates();
  const statusWith = async (settings) =>
    (await judge({ 'src/slug.js': FEATURE['src/slug.js'] }, settings)).gate['fails-before'].status;
  expect(await statusWith(settingsFor())).toBe('red');
  expect(await statusWith(settingsFor({ no_failing_test: 'It changes the style alone.' }))).toBe('green');
  expect(await statusWith(settingsFor({}, { isLenient: true }))).toBe('unproven');
});
