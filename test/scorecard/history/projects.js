// The public repositories that `prove` is measured on, by the name of the clone's folder. `last` ends a range of
// consecutive commits. The commands install nothing: docs/scorecard.md lists the tools that must be on PATH.

export const RANGE_LENGTH = 20;

const GO = {
  test_command: 'go test -json -count=1 ./...',
  test_report: 'stdout',
  test_selection_command: 'go test -json -count=1 ./{dir}',
  check_commands: ['go vet ./...'],
  tests_dir: ['**/*_test.go', '**/testdata'],
  // A sandbox starts with an empty build cache, so each commit would compile the standard library again.
  sandbox: 'none',
};

const PYTEST = 'python -m pytest -q -o addopts= -o junit_family=xunit1 --junitxml=junit.xml';
const PYTHON = {
  test_command: PYTEST,
  test_report: 'junit.xml',
  test_selection_command: `${PYTEST} {file}`,
  env: { PYTHONPATH: 'src' },
};

const MOCHA = `mocha $(grep -qs '^suite(' test/*.js && echo --ui qunit) -R xunit -O output=junit.xml`;
const NODE = { sandbox: { variables: ['NODE_PATH'] } };

const WITH_MOCHA = {
  ...NODE,
  test_command: `${MOCHA} test/`,
  test_report: 'junit.xml',
  test_selection_command: `${MOCHA} {file}`,
};

export const PROJECTS = {
  uuid: { last: '2d3c2a9', config: GO },
  'go-humanize': { last: '402bd47', config: GO },
  itsdangerous: { last: 'a361058', config: PYTHON, fixes: '3d3dc9f 2f69e84 542fad1 1776c8f' },
  'python-semver': {
    last: '90bf1be',
    config: PYTHON,
    fixes: 'd8813b6 15aa6a6 c5c779a db55f27 0309c63 20e5c4f 9332d92 f332326 f55559a 017e296 61f4521 8ee92b4 21f87f6',
  },
  minimist: {
    last: 'fdbb909',
    config: { ...NODE, test_command: "tape 'test/**/*.js'", test_selection_command: 'node {file}' },
    fixes: 'fdbb909 de53490 2758c33 9ec4d27 9c7dc85 2edc957 38a4d1c 63e7ed0 8f3dc27 1ab743b 66c248f fa63ed4',
  },
  cookie: {
    last: 'e206fd5',
    config: WITH_MOCHA,
    fixes:
      '6a8b8f5 e100428 042073f e248786 74b0e1a 0d99d74 cabcda0 ba8bd30 9b04f7d f605107 b15be80 191fcff 225c54a e0ab417 b0b2673',
  },
  // Each of these has its six latest commits that say "fix" and add an assertion.
  toolz: { config: { ...PYTHON, tests_dir: ['**/tests'] }, fixes: '5a7e078 c696ac6 a69f8a5 3390863 ffac221 23db5b0' },
  'bytes.js': { config: WITH_MOCHA, fixes: '581b2b5 db70acb 67f757e 33cc74b 028f63e 2f158d1' },
  negotiator: { config: WITH_MOCHA, fixes: 'f0146d0 fc79a96 8f58d74 0484c74 6b271bd 4f40e4f' },
};
