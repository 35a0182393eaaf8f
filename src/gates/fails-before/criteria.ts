import { stringify } from 'yaml';
import type { Cover } from '../../agents/outputs/schemas.js';
import { groupBy } from '../../platform/lists.js';
import { plural } from '../../platform/text.js';
import type { CriterionProof, GateResult } from '../proof.js';
import { gateResult } from '../evidence.js';

type Result = CriterionProof['tests'][number];

/** What the trials showed of one test file. */
export interface FileProof extends Result {
  /** Why the file proves nothing, which makes the gate red. It is printed after the file's name. */
  fault?: string;
  /** Why it could not be tried, which is nobody's fault. */
  obstacle?: string;
}

interface ProofFacts {
  covers: Cover[];
  /** The cited files, and any other changed test file that was tried. */
  files: FileProof[];
  changesSource: boolean;
  /** The story was allowed to change the source, so tests that pass without the change must be marked `preserves`. */
  opensSource?: boolean;
  changesTests?: boolean;
  needsFailingTest?: boolean;
  noFailingTest: string | undefined;
}

export const failsBefore = ({ before, fault }: FileProof): boolean =>
  !fault && (before === 'failed' || before === 'did not load' || before === 'failed a check');

function judgeCriterion(covers: Cover[], facts: ProofFacts): { proof: CriterionProof; faults: string[] } {
  const { criterion } = covers[0]!;
  const files = facts.files.filter(({ file }) => covers.some((cover) => cover.files?.includes(file)));
  const tests = files.map(({ file, before, after }) => ({ file, before, after }));
  const as = (
    status: CriterionProof['status'],
    note?: string,
    faults: string[] = [],
  ): ReturnType<typeof judgeCriterion> => ({
    proof: { criterion, status, tests, ...(note && { note }) },
    faults: faults.map((fault) => `Criterion ${criterion}: ${fault}`),
  });
  const red = (faults: string[]): ReturnType<typeof as> => as('unproven', faults.join(' '), faults);

  if (files.length === 0) return as('untestable', covers.find(({ untestable }) => untestable)?.untestable);
  const preserves = covers.every((cover) => cover.preserves);
  const failing = files.filter(failsBefore);
  const faulty = files.filter(({ fault }) => fault);
  // One sound file is enough, unless another does not even pass.
  const sound = preserves || !facts.changesSource ? files.filter(({ fault }) => !fault) : failing;
  if (faulty.some(({ after }) => after === 'failed') || (faulty.length > 0 && sound.length === 0)) {
    return red(faulty.map(({ file, fault }) => `${file} ${fault}.`));
  }
  if (preserves) return as('preserved');
  if (failing.some(({ before }) => before === 'failed')) return as('proven');
  if (failing.some(({ before }) => before === 'failed a check'))
    return as('weak', 'Without the change a check rejects its tests, which assert on types.');
  if (failing.length > 0) return as('weak', 'Without the change its tests do not load.');
  const obstacle = files.find((file) => file.obstacle)?.obstacle;
  if (obstacle) return as('unproven', obstacle);
  if (!facts.changesSource && !facts.opensSource)
    return as('preserved', 'The source is unchanged, and its tests pass on the base too.');
  if (facts.noFailingTest) return as('preserved', `No test has to fail: ${facts.noFailingTest}`);
  const names = files.map(({ file }) => file).join(', ');
  return red([
    `${names} passed without the change too. Cite a test that fails without it, or mark the criterion with "preserves" if it held before.`,
  ]);
}

export function judgeCriteria(facts: ProofFacts): { gate: GateResult; criteria: CriterionProof[] } {
  const judged = [...groupBy(facts.covers, ({ criterion }) => String(criterion)).values()]
    .map((covers) => judgeCriterion(covers, facts))
    .sort((a, b) => a.proof.criterion - b.proof.criterion);
  const criteria = judged.map(({ proof }) => proof);
  const faults = judged.flatMap((one) => one.faults);
  const obstacle = facts.files.find((file) => file.obstacle)?.obstacle;
  const found = (...args: [GateResult['status'], string, Partial<GateResult>?]): ReturnType<typeof judgeCriteria> => ({
    gate: gateResult('fails-before', ...args),
    criteria,
  });

  const cure = stringify({ no_failing_test: 'Say here why no test can fail without this change' }).trimEnd();
  const shown = facts.files.some(failsBefore);
  if (facts.changesSource && !shown && !facts.noFailingTest && !obstacle) {
    return found('red', 'The source changed, and no test fails without the change.', { evidence: faults, cure });
  }
  const having = (status: CriterionProof['status']): number => criteria.filter((one) => one.status === status).length;
  if (faults.length > 0) {
    const count = judged.filter((one) => one.faults.length > 0).length;
    return found('red', `The tests cited for ${plural(count, 'criterion', 'criteria')} prove nothing.`, {
      evidence: faults,
    });
  }
  if (obstacle && (having('unproven') > 0 || !shown)) return found('unproven', obstacle);
  if (!shown && facts.noFailingTest)
    return found('green', `No test has to fail without the change: the story waives it (${facts.noFailingTest}).`);
  if (!shown) {
    const addsTests = facts.changesTests && having('preserved') > 0;
    if (addsTests && !facts.opensSource)
      return found('green', 'No test has to fail without the change: the scope leaves the source as it is.');
    const summary = 'The source is unchanged, and no test fails without the change.';
    // The person's own scope has left out the stages that could show a change in behaviour.
    const isScopedOut = !facts.opensSource && facts.covers.length === 0;
    if (addsTests || isScopedOut || !facts.needsFailingTest)
      return found('unproven', `${summary} If that is meant, say why in the story's no_failing_test.`);
    const advice = 'This pipeline is for changes in behaviour; the docs pipeline is for documents.';
    return found('red', `${summary} ${advice}`, { cure, blames: 'change' });
  }
  const labels = { proven: 'proven', weak: 'weakly proven', preserved: 'preserved', untestable: 'untestable' } as const;
  const counts = Object.entries(labels).flatMap(([status, label]) => {
    const count = having(status as keyof typeof labels);
    return count > 0 ? [`${count} ${label}`] : [];
  });
  return found(
    'green',
    `Tests fail without the change and pass with it${counts.length > 0 ? ` (criteria: ${counts.join(', ')})` : ''}.`,
  );
}
