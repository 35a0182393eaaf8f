import { endsWithOneRunner } from '../../src/gates/suite/early-stop.js';

it.each([
  ['npx jest --ci', {}, true],
  ['npm test -- --ci', { pretest: 'tsc', test: 'npm run unit', unit: 'vitest' }, true],
  ['TZ=UTC .venv/bin/python -m pytest', {}, true],
  ['go test -json ./...', {}, true],
  ['./mvnw -B test', {}, true],
  ['jest unit && jest api', {}, false],
  ['pytest && ./api.sh', {}, false],
  ['pytest; ./api.sh', {}, false],
  ['npm test', { test: 'jest', posttest: 'tsd' }, false],
  ['yarn test', { test: 'run-s unit api' }, false],
  ['make test', {}, false],
])('knows whether %j with the scripts %j ends with its only runner', (command, scripts, ends) => {
  expect(endsWithOneRunner(command, scripts)).toBe(ends);
});
