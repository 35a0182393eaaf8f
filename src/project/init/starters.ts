import { matchNode } from './node.js';
import { matchPython } from './python.js';
import type { Check, Commands, Starter } from './starter.js';
import { shows, type Sign } from './survey.js';

interface Recipe extends Commands {
  name: string;
  when: Sign[];
  checks?: Check[];
}

/** A matcher that takes the first recipe whose conditions all hold. */
const firstOf =
  (...recipes: Recipe[]): Starter['match'] =>
  (survey) => {
    const recipe = recipes.find(({ when }) => when.every((sign) => shows(survey, sign)));
    if (!recipe) return undefined;
    const { name, when, checks = [], ...commands } = recipe;
    const check_commands = checks.filter((check) => shows(survey, check.when)).map(({ command }) => command);
    return { name, commands: { ...commands, check_commands } };
  };

const CI = ['.github/workflows', '.gitlab-ci.yml'];
const MAKEFILES = ['Makefile', 'makefile', 'GNUmakefile'];
const JVM = { code: /\.(java|kt|groovy|scala)$/, tests: ['**/src/test'] };

const maven = (program: string, ...when: Sign[]): Recipe => ({
  name: 'Maven',
  when: [{ files: ['pom.xml'] }, ...when],
  test_command: `${program} -B test --fail-at-end`,
  test_report: '**/target/surefire-reports/TEST-*.xml',
  test_selection_command: `${program} -B test -Dtest={name} -Dsurefire.failIfNoSpecifiedTests=false`,
});

// With the build cache, Gradle may not run the tests at all. A daemon would be ended with the job that started it, even
// while another job uses it.
const GRADLE_TEST = 'test --continue --no-build-cache --no-daemon';
// `--tests` fails in every subproject that lacks the class, and only an init script can turn that off.
const ANY_PROJECT =
  "mkdir -p .gradle && echo 'allprojects { tasks.withType(Test) { filter.failOnNoMatchingTests = false } }' > .gradle/select.gradle";

const gradle = (program: string, ...when: Sign[]): Recipe => ({
  name: 'Gradle',
  when: [{ files: ['{build,settings}.gradle{,.kts}'] }, ...when],
  test_command: `${program} ${GRADLE_TEST}`,
  test_report: '**/build/test-results/**/TEST-*.xml',
  test_selection_command: `${ANY_PROJECT} && ${program} -I .gradle/select.gradle ${GRADLE_TEST} --tests {name}`,
});

const make = (target: string): Recipe => ({
  name: 'Make',
  when: [{ files: MAKEFILES, saying: new RegExp(`^(\\S+ +)*${target}( +\\S+)* *:(?!=)`, 'm') }],
  test_command: `make ${target}`,
  checks: [{ when: { files: MAKEFILES, saying: /^lint *:(?!=)/m }, command: 'make lint' }],
});

export const STARTERS: Starter[] = [
  { code: /\.([cm]?[jt]sx?|vue|svelte)$/, match: matchNode },
  { code: /\.py$/, match: matchPython },
  {
    code: /\.go$/,
    tests: ['**/*_test.go', '**/testdata'],
    match: firstOf({
      name: 'Go',
      when: [{ files: ['go.mod'] }],
      test_command: 'go test -json -count=1 ./...',
      test_report: 'stdout',
      test_selection_command: 'go test -json -count=1 ./{dir}',
      checks: [{ when: { files: ['go.mod'] }, command: 'go vet ./...' }],
    }),
  },
  {
    code: /\.rs$/,
    tests: ['**/tests'],
    inlineTests: ['**/src/**/*.rs'],
    match: firstOf({
      name: 'Cargo',
      when: [{ files: ['Cargo.toml'] }],
      test_command: 'cargo test --workspace --no-fail-fast',
      test_report: 'stdout',
      test_selection_command:
        'case {dir} in tests|*/tests) cargo test --workspace --test {name};; *) cargo test --workspace --no-fail-fast;; esac',
      checks: [
        { when: { files: CI, saying: /cargo fmt/ }, command: 'cargo fmt --all --check' },
        { when: { files: CI, saying: /cargo clippy/ }, command: 'cargo clippy --workspace' },
      ],
    }),
  },
  { ...JVM, match: firstOf(maven('./mvnw', { files: ['mvnw'] }), maven('mvn')) },
  { ...JVM, match: firstOf(gradle('./gradlew', { files: ['gradlew'] }), gradle('gradle')) },
  { code: /\.(c|cc|cpp|h|hpp)$/, match: firstOf(make('test'), make('check')) },
];
