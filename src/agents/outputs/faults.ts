// Checks for faults that an output can have even though it fits its schema.
import { checkDraft } from '../../project/stories/check-draft.js';
import { scoreFaults } from './build-faults.js';
import type { Scorecard } from './build.js';
import { handlingFaults, pipelineFaults } from './findings-faults.js';
import type { RequiredOutputs } from './required.js';
import type { Cover, Verdict } from './schemas.js';

export function storyFaults(
  text: string,
  { terms }: RequiredOutputs,
  isProjectFile: (path: string) => boolean,
): string[] {
  return terms ? checkDraft(text, terms, isProjectFile).problems : ['a story is an output only of `storyrun plan`'];
}

function numberingFaults(entries: { criterion: number }[], criteria: number, requests = 0): string[] {
  const given = new Set(entries.map(({ criterion }) => criterion));
  const wanted = Array.from({ length: criteria - requests }, (_, index) => index + 1);
  return [
    ...wanted.filter((number) => !given.has(number)).map((number) => `criterion ${number} is missing`),
    ...[...given]
      .filter((number) => number > criteria)
      .map((number) => `there is no criterion ${number}; the last is ${criteria}`),
  ];
}

export function coverFaults(
  covers: Cover[],
  required: RequiredOutputs,
  isProjectFile: (path: string) => boolean,
): string[] {
  return [
    ...numberingFaults(covers, required.criteria, required.requests),
    ...covers.flatMap(({ criterion, files = [], untestable }) => [
      ...(files.length === 0 && !untestable ? [`criterion ${criterion} needs "files" or "untestable"`] : []),
      ...files
        .filter((file) => !isProjectFile(file))
        .map(
          (file) => `criterion ${criterion} cites ${file}, which is not a file; give its path from the working folder`,
        ),
    ]),
  ];
}

export function verdictFaults(verdict: Verdict, required: RequiredOutputs): string[] {
  const faults = [
    ...numberingFaults(verdict.criteria, required.criteria, required.requests),
    ...pipelineFaults(verdict.findings ?? [], required.pipelines),
    ...handlingFaults(verdict),
    ...tieFaults(verdict, required.ties ?? [], required.criteria),
  ];
  if (verdict.status === 'passed' || verdict.unfinishable || (verdict.extend_scope?.length && !verdict.issues?.length))
    return faults;
  if (!required.categories.includes(verdict.category ?? ''))
    faults.push(`a failed verdict needs a "category", one of: ${required.categories.join(', ')}`);
  if (!verdict.issues?.length) faults.push('a failed verdict needs at least one entry in "issues"');
  return faults;
}

export function scorecardFaults(card: Scorecard, { scores, criteria, ties = [] }: RequiredOutputs): string[] {
  const findsFault = card.feedback.length > 0 || card.criteria.some(({ met }) => !met);
  return [
    ...scoreFaults(card, scores?.dimensions),
    // A judge of the interface's design does not report on the criteria.
    ...(scores?.of === 'interface' ? [] : numberingFaults(card.criteria, criteria)),
    ...(scores?.of !== 'code' || findsFault
      ? []
      : untiedFaults(untiedAmong(ties, card, criteria), 'say so in "feedback"')),
  ];
}

export function untiedAmong(
  ids: string[],
  { expectations = [] }: Pick<Verdict, 'expectations'>,
  criteria: number,
): string[] {
  const tied = new Set(expectations.filter(({ criterion }) => criterion <= criteria).map(({ id }) => id));
  return ids.filter((id) => !tied.has(id));
}

/**
 * A passing verdict must tie each changed test expectation to a criterion. If it leaves one out, the verifier has more
 * likely forgotten it than judged it.
 */
export function tieFaults(verdict: Verdict, owed: string[], criteria: number): string[] {
  const { status, issues = [], unfinishable } = verdict;
  const findsFault =
    status === 'failed' || unfinishable || issues.length > 0 || verdict.criteria.some(({ met }) => !met);
  return findsFault ? [] : untiedFaults(untiedAmong(owed, verdict, criteria), 'fail the verdict');
}

function untiedFaults(loose: string[], howToFail: string): string[] {
  if (loose.length === 0) return [];
  return [
    `it passes, but leaves a changed expectation untied. In "expectations", tie each to the criterion that asks for it. If no criterion does, it is a regression: ${howToFail}`,
    ...loose.map((id) => `not tied: ${JSON.stringify(id)}`),
  ];
}
