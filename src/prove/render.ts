// Shows the result as text, as Markdown, and as annotations for GitHub Actions. Names, paths and output come from the
// branch, so each form escapes them.
import { posix } from 'node:path';
import { describeBefore, describeMutants, describeSurvivor, type LostTest, type Survivor } from '../gates/proof.js';
import { bullets, firstOf, paragraphs, section } from '../platform/markdown/compose.js';
import { cell, code, fenced, inline, table } from '../platform/markdown/escape.js';
import type { Style } from '../platform/terminal/output.js';
import { clip, printable } from '../platform/text.js';
import { ATTENTION } from '../reporting/report/schema.js';
import { plainLine, withoutCommands } from './plain-line.js';
import type { ProveGate, ProveResult } from './result.js';

const MAX_LISTED = 40;
const MAX_LINE_LENGTH = 500;
const STYLES: Record<ProveGate['status'], Style> = { green: 'green', unproven: 'yellow', red: 'red' };
const TRAILERS_LEAD = "If that is meant, end a commit's message with:";

function headline({ gates }: ProveResult): string {
  const having = (status: ProveGate['status']): string =>
    gates.flatMap((one) => (one.status === status ? one.gate : [])).join(', ');
  if (having('red')) return `Red: ${having('red')}`;
  return having('unproven') ? `No gate is red. Unproven: ${having('unproven')}` : 'Every gate is green';
}

const nameOf = ({ file, test }: { file?: string | null; test?: string }): string =>
  [...new Set([file, test])].filter(Boolean).join(' > ');

const stateOf = ({ now, waived }: LostTest): string => (waived ? `${now}, as a trailer allows` : now);

/** The evidence that no list shows. */
function evidenceOf({ gate, status, evidence }: ProveGate): string[] {
  const isListed = (line: string): boolean => gate === 'census' && /^(Gone|Skipped|Removed)\b/.test(line);
  return gate === 'expectations' || (status === 'green' && gate !== 'census')
    ? []
    : evidence.filter((line) => !isListed(line));
}

interface Marks {
  name(text: string): string;
  prose(text: string): string;
}

function listsOf(result: ProveResult, { name, prose }: Marks): { title: string; items: string[] }[] {
  const { tests, lost, expectations, mutants, attention } = result;
  const survivor = ({ path, line, from, to }: Survivor): string =>
    `${name(`${path}:${line}`)}: no test fails when ${code(from)} becomes ${code(to)}`;
  const lists = [
    {
      title: 'Tests that fail before and pass after',
      items: tests.map((test) => `${name(nameOf(test))} (before: ${describeBefore(test)})`),
    },
    { title: 'Lost tests', items: lost.map((test) => `${name(nameOf(test))} (${stateOf(test)})`) },
    { title: 'Changed expectations', items: expectations.map(({ id, detail }) => `${name(id)}: ${prose(detail)}`) },
    { title: 'Mutants', items: mutants.tried > 0 ? [describeMutants(mutants), ...mutants.survived.map(survivor)] : [] },
    {
      title: 'Also check',
      items: attention
        .filter(({ kind }) => kind !== 'gate' && kind !== 'expectation')
        .map(({ kind, message }) => `${ATTENTION[kind][0]}: ${prose(message)}`),
    },
  ];
  return lists.flatMap(({ title, items }) => (items.length > 0 ? { title, items: firstOf(items, MAX_LISTED) } : []));
}

const short = (text: string): string => clip(text, MAX_LINE_LENGTH);

export function asText(result: ProveResult): [text: string, style?: Style][] {
  const lines: [string, Style?][] = [];
  const margin = ' '.repeat(24);
  for (const one of result.gates) {
    lines.push([`${one.status.padEnd(10)}${one.gate.padEnd(14)}${one.summary}`, STYLES[one.status]]);
    for (const line of evidenceOf(one)) lines.push([`${margin}| ${line}`, 'dim']);
    if (!one.trailers?.length) continue;
    for (const line of [TRAILERS_LEAD, ...firstOf(one.trailers, MAX_LISTED)]) lines.push([margin + line]);
  }
  for (const { title, items } of listsOf(result, { name: short, prose: short })) {
    lines.push([''], [title, 'bold']);
    for (const item of items) lines.push([`- ${item}`]);
  }
  lines.push([''], [`${headline(result)}.`, 'bold']);
  return lines.map(([text, style]) => [plainLine(text), style]);
}

export function asMarkdown(result: ProveResult): string {
  const { base, head, gates } = result;
  const marks: Marks = { name: (text) => code(short(text)), prose: (text) => inline(short(text)) };
  const block = (lines: string[]): string => (lines.length > 0 ? fenced(lines.map(plainLine).join('\n')) : '');
  const details = gates.map((one) =>
    section(
      `### ${one.gate}`,
      block(evidenceOf(one)),
      one.trailers?.length ? paragraphs(TRAILERS_LEAD, block(firstOf(one.trailers, MAX_LISTED).map(short))) : '',
    ),
  );
  const markdown = paragraphs(
    `## storyrun prove ${code(`${base.slice(0, 7)}..${head.slice(0, 7)}`)}`,
    `**${headline(result)}.**`,
    table(
      ['Gate', 'Result', 'Summary'],
      gates.map(({ gate, status, summary }) => [gate, status, cell(summary)]),
    ),
    ...details,
    ...listsOf(result, marks).map(({ title, items }) => section(`### ${title}`, bullets(items))),
  );
  return withoutCommands(markdown);
}

const percentEncoded = (text: string, marks: RegExp): string =>
  withoutCommands(printable(text)).replace(marks, encodeURIComponent);

function workflowCommand(level: string, properties: Record<string, string | number>, message: string): string {
  const list = Object.entries(properties).map(([key, value]) => `${key}=${percentEncoded(`${value}`, /[%\n:,]/g)}`);
  return `::${level} ${list.join(',')}::${percentEncoded(message, /[%\n]/g)}`;
}

/** `prefix` is the project's folder in the repository. GitHub shows ten of each level, so the gravest come first. */
export function asAnnotations({ gates, expectations, mutants }: ProveResult, prefix: string): string[] {
  const ofGates = gates
    .filter(({ status }) => status !== 'green')
    .map(({ gate, status, summary, evidence }) =>
      workflowCommand(
        status === 'red' ? 'error' : 'notice',
        { title: `${gate} is ${status}` },
        [summary, ...evidence].join('\n'),
      ),
    );
  const ofExpectations = expectations.map(({ id, file, detail }) =>
    workflowCommand('warning', { file: posix.join(prefix, file), title: 'Changed expectation' }, `${id}: ${detail}`),
  );
  const ofMutants = mutants.survived.map((one) =>
    workflowCommand(
      'warning',
      { file: posix.join(prefix, one.path), line: one.line, title: 'Surviving mutant' },
      describeSurvivor(one),
    ),
  );
  return [...ofGates, ...ofExpectations, ...ofMutants];
}
