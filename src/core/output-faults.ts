// What can be wrong with an output that fits its schema.
import { scoreFaults } from './build/faults.js';
import type { Scorecard } from './build/schemas.js';
import { handlingFaults, pipelineFaults } from './findings/faults.js';
import { tieFaults } from './gates/ties.js';
import type { Debt } from './output-check.js';
import type { Cover, Verdict } from './outputs.js';
import { checkDraft } from './planning/check.js';

export function storyFaults(text: string, { terms }: Debt, isProjectFile: (path: string) => boolean): string[] {
  return terms ? checkDraft(text, terms, isProjectFile).problems : ['a story is an output only of `storyrun plan`'];
}

function numberingFaults(entries: { criterion: number }[], criteria: number): string[] {
  const given = new Set(entries.map(({ criterion }) => criterion));
  const wanted = Array.from({ length: criteria }, (_, index) => index + 1);
  return [
    ...wanted.filter((number) => !given.has(number)).map((number) => `criterion ${number} is missing`),
    ...[...given]
      .filter((number) => number > criteria)
      .map((number) => `there is no criterion ${number}; the last is ${criteria}`),
  ];
}

export function coverFaults(covers: Cover[], debt: Debt, isProjectFile: (path: string) => boolean): string[] {
  return [
    ...numberingFaults(covers, debt.criteria),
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

export function verdictFaults(verdict: Verdict, debt: Debt): string[] {
  const faults = [
    ...numberingFaults(verdict.criteria, debt.criteria),
    ...pipelineFaults(verdict.findings ?? [], debt.pipelines),
    ...handlingFaults(verdict),
    ...tieFaults(verdict, debt.ties ?? [], debt.criteria),
  ];
  if (verdict.status === 'passed' || verdict.unfinishable || (verdict.extend_scope?.length && !verdict.issues?.length))
    return faults;
  if (!debt.categories.includes(verdict.category ?? ''))
    faults.push(`a failed verdict needs a "category", one of: ${debt.categories.join(', ')}`);
  if (!verdict.issues?.length) faults.push('a failed verdict needs at least one entry in "issues"');
  return faults;
}

export function scorecardFaults(card: Scorecard, { scores, criteria }: Debt): string[] {
  // A judge of design has nothing to say of the criteria.
  return [
    ...scoreFaults(card, scores?.dimensions),
    ...(scores?.of === 'interface' ? [] : numberingFaults(card.criteria, criteria)),
  ];
}
