// What a small fault costs in turns and trials.
import { figure } from '../measure.js';
import { writeAll } from '../scene.js';

const turnsIn = (commands) => commands.filter((line) => !['suite', 'file'].includes(line));
const firstTime = (script) => `[ -f "$BENCH/done" ] || { touch "$BENCH/done"; ${script}; }`;

export async function lintError(scene) {
  const project = scene.project({ hasMutants: true, config: { check_commands: ['! grep -rn FIXME src test'] } });
  writeAll(project.bench, { 'after-tester.sh': firstTime('echo "# FIXME" >>test/underscores.test.sh') });
  await project.cli('run', 'story-001');
  const turns = turnsIn(project.log('commands'));
  return [figure('A lint error by the tester', turns.length, 6, 'turns', turns.join(', '))];
}

const TYPO = {
  about: 'change',
  confidence: 'high',
  title: 'A typo',
  body: 'The new sentence has a typo.',
  category: 'docs-drift',
  severity: 1,
  paths: ['docs/architecture.md'],
  fix: { paths: ['docs/architecture.md'], required: 'The word is spelled rightly.', needs: 'wording' },
};

export async function correction(scene) {
  const project = scene.project({ hasMutants: true });
  const criteria = [{ criterion: 1, met: true, evidence: 'Its test passes.' }];
  writeAll(project.bench, {
    'verdict.json': JSON.stringify({ status: 'passed', criteria, findings: [TYPO] }),
    'after-verifier.sh': firstTime('cp "$BENCH/verdict.json" "$out"'),
  });
  await project.cli('run', 'story-001');
  const all = project.log('commands');
  const after = all.slice(all.indexOf('verifier') + 1);
  const count = (command) => after.filter((line) => line === command).length;
  if (count('documenter') === 0) throw new Error('The story made no correction.');
  return [
    figure('A correction to a document', turnsIn(after).length, 2, 'turns', after.join(', ')),
    figure('Its runs of the whole suite', count('suite'), 1, 'run', 'on the corrected commit'),
    figure('Its other trials', count('file'), 0, 'trials', 'the earlier ones stand'),
  ];
}
