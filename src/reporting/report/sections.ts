import {
  NO_FAILING_TEST,
  describeBefore,
  describeCheck,
  describeSide,
  type CheckSide,
  describeMutants,
  describeTest,
  lacksFailingTest,
} from '../../gates/proof.js';
import { bullets, paragraphs } from '../../platform/markdown/compose.js';
import { cell, code, inline, table } from '../../platform/markdown/escape.js';
import { prose } from '../../platform/markdown/parse.js';
import { clip, formatDuration, plural } from '../../platform/text.js';
import { agentsSection, describeSpending, type Spending } from '../../run/view/spending.js';
import { nameFindings } from '../log/narrate-findings.js';
import { choiceText } from './choices.js';
import { countByEnd, ledgerSection } from './findings.js';
import { ATTENTION, type Attention, type Report } from './schema.js';

// The Markdown is kept short, since a forge limits a pull request's description. The JSON has everything.
const MOST_FILES = 40;
const MOST_OF_A_KIND = 10;
const MOST_CHOICES = 6;
const LONGEST_PROSE = 2500;
const LONGEST_LINE = 800;
const SHORTEST_CUT = 100;
/** GitHub allows 65,536 characters in a description. */
export const LONGEST_REPORT = 65_000;

/** A section whose body is empty is left out. */
interface Section {
  title: string;
  body(report: Report): string;
}

const line = (text: string): string => inline(clip(text, LONGEST_LINE));
const file = (path: string): string => code(clip(path, LONGEST_LINE));
const time = (seconds: number): string => formatDuration(seconds * 1000);
const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

function firstOf(items: string[], most: number): string[] {
  return items.length > most
    ? [...items.slice(0, most), `And ${items.length - most} more, in ${code('report.json')}.`]
    : items;
}

function headline({
  id,
  criteria,
  gates,
  attention,
  findings,
  tested_commit,
  base,
  refreshes,
  dependencies,
}: Report): string {
  const below = dependencies.filter(({ merged }) => !merged).map(({ branch }) => code(branch));
  const met = criteria.filter((criterion) => criterion.met).length;
  const proven = criteria.filter(({ proof }) => proof === 'proven').length;
  const green = gates.filter(({ status }) => status === 'green').length;
  const tested = tested_commit ? ` on commit ${code(tested_commit.slice(0, 12))}` : '';
  return [
    ...(lacksFailingTest(gates) ? [`**Unproven: ${NO_FAILING_TEST}.**`] : []),
    `Story ${code(id)}, based on ${code(base.slice(0, 12))}${below.length > 0 ? `, on top of ${below.join(', ')}` : ''}.`,
    `Criteria met: ${met} of ${criteria.length}${proven > 0 ? `, ${proven} proven by a test` : ''}.`,
    `Gates green${tested}: ${green} of ${gates.length}.`,
    ...refreshes
      .slice(-1)
      .map(
        ({ from, judged }) =>
          `Refreshed from ${code(from.slice(0, 12))}${judged ? ' and judged again' : '; the verdict is from before'}.`,
      ),
    ...(findings.length > 0 ? [`Findings: ${countByEnd(findings)}.`] : []),
    attention.length > 0 ? `**${plural(attention.length, 'point needs', 'points need')} your eye.**` : '',
  ]
    .join(' ')
    .trim();
}

function whatWasDone({ description, summaries }: Report): string {
  const texts = summaries.map(({ stage, text }) =>
    paragraphs(`**${capitalised(stage)}**`, prose(clip(text, LONGEST_PROSE))),
  );
  return paragraphs(description && prose(clip(description, LONGEST_PROSE)), ...texts);
}

function attentionSection({ attention }: Report): string {
  const ofKind = (kind: Attention['kind']): string[] =>
    attention.filter((entry) => entry.kind === kind).map(({ message }) => `**${ATTENTION[kind]}.** ${line(message)}`);
  const kinds = [...new Set(attention.map(({ kind }) => kind))];
  return bullets(kinds.flatMap((kind) => firstOf(ofKind(kind), MOST_OF_A_KIND))) || 'Nothing was flagged.';
}

const PROOFS = {
  proven: 'Proven: its tests pass with the change, and fail without it or on a fault in it.',
  weak: 'Weak proof.',
  preserved: 'Its tests pass with and without the change.',
  untestable: 'Untestable.',
  unproven: 'Unproven.',
};

function criterionProof({ criterion, text, proof, note, tests, met, evidence }: Report['criteria'][number]): string {
  return paragraphs(
    `### ${criterion}. ${line(text)}`,
    [proof && PROOFS[proof], note && line(note)].filter(Boolean).join(' '),
    table(
      ['Test', 'Before', 'After'],
      tests.map((test) => [cell(describeTest(test), file), describeBefore(test), test.after]),
    ),
    evidence ? `**Verifier: ${met ? 'met' : 'not met'}.** ${line(evidence)}` : 'The verifier gave no evidence.',
  );
}

function checksSection({ checks = [] }: Report): string {
  const side = (seen: CheckSide): string =>
    [describeSide(seen), seen.screenshot && file(seen.screenshot)].filter(Boolean).join(', ');
  return paragraphs(
    table(
      ['Check', 'Before', 'After', 'Result'],
      checks.map((check) => [cell(clip(check.name, 200)), side(check.before), side(check.after), describeCheck(check)]),
    ),
    checks.some(({ before, after }) => before.screenshot ?? after.screenshot) &&
      `The screenshots are in the run's record, and ${code('storyrun ui')} shows them side by side.`,
  );
}

function findingsSection({ findings, missed_inspections }: Report): string {
  const missed = missed_inspections.map(
    ({ delivered, reason }) => `No inspection ${delivered ? '' : 'of an earlier version '}took place. ${line(reason)}`,
  );
  return paragraphs(...firstOf([...new Set(missed)], MOST_OF_A_KIND), ledgerSection(findings));
}

function rulingLine({ ruling, about, attempt, by, subject, objection, reason }: Report['rulings'][number]): string {
  const matter = about === 'point' ? `the ${by} disputed` : `the ${by} failed the work for`;
  const said = objection ? ` Its objection: ${line(clip(objection, 300))}` : '';
  return `**${capitalised(ruling)}.** In attempt ${attempt} ${matter} "${line(clip(subject, 300))}".${said} The ruling: ${line(reason)}`;
}

function passLine({ kind, stages, findings, undone }: Report['passes'][number]): string {
  const by = stages.map(({ stage }) => stage).join(' and the ');
  const what = `The work went back to the ${by} to fix ${nameFindings(findings.map(({ id }) => id))} (a ${kind} pass).`;
  return undone ? `${what} **Undone.** ${line(undone)}` : what;
}

function effort(report: Report): string {
  const { attempts, retries, stages } = report;
  const engineSeconds = Math.max(report.seconds - stages.reduce((sum, { seconds }) => sum + seconds, 0), 0);
  const row = (name: string, spent: Spending): string[] => [
    name,
    String(spent.turns),
    time(spent.seconds),
    describeSpending(spent),
  ];
  return paragraphs(
    `${plural(attempts, 'attempt')} on the ${code(report.pipeline)} pipeline. Times leave out pauses.`,
    bullets(
      retries.map(({ attempt, stage, reason }) => `Attempt ${attempt} went back to the ${stage}: ${line(reason)}`),
    ),
    table(
      ['Stage', 'Turns', 'Time', 'Cost'],
      [
        ...stages.map((spent) => row(spent.stage, spent)),
        ['setup and gates', '', time(engineSeconds), ''],
        row('**Total**', report),
      ],
    ),
    agentsSection(report.turn_log),
  );
}

const SECTIONS: Section[] = [
  { title: 'What was done', body: whatWasDone },
  { title: 'What needs your eye', body: attentionSection },
  {
    title: 'Proof',
    body: ({ criteria, mutants }) =>
      paragraphs(mutants && `${describeMutants(mutants)}.`, ...criteria.map(criterionProof)),
  },
  { title: 'Checks on the app', body: checksSection },
  {
    title: 'Gates',
    body: ({ gates }) =>
      table(
        ['Gate', 'Result', 'Found'],
        gates.map(({ gate, status, summary }) => [gate, status, cell(summary, line)]),
      ),
  },
  { title: 'Design choices', body: ({ choices }) => paragraphs(...firstOf(choices.map(choiceText), MOST_CHOICES)) },
  {
    title: 'Scope widenings',
    body: ({ widenings }) =>
      bullets(
        firstOf(
          widenings.map(
            ({ path, by, reason, quote }) =>
              `${file(path)}, by the ${by}${quote ? `, past your reason for leaving it alone ("${line(quote)}")` : ''}: ${line(reason)}`,
          ),
          MOST_FILES,
        ),
      ),
  },
  { title: 'Findings', body: findingsSection },
  { title: 'Rulings', body: ({ rulings }) => bullets(firstOf(rulings.map(rulingLine), MOST_OF_A_KIND)) },
  { title: 'Fixes after review', body: ({ passes }) => bullets(firstOf(passes.map(passLine), MOST_OF_A_KIND)) },
  {
    title: 'Files',
    body: ({ changes }) =>
      bullets(
        firstOf(
          changes.map(({ path, kind }) => `${file(path)} (${kind})`),
          MOST_FILES,
        ),
      ),
  },
  { title: 'Attempts, time and cost', body: effort },
];

/**
 * Each list has its own limit, but together they can still be too long. Every text is then cut further until the report
 * fits.
 */
export function renderReport(report: Report): string {
  let text = render(report);
  for (let longest = LONGEST_LINE; text.length > LONGEST_REPORT && longest >= SHORTEST_CUT; longest /= 2) {
    const cut = JSON.stringify(report, (_, value: unknown) =>
      typeof value === 'string' ? clip(value, longest) : value,
    );
    text = render(JSON.parse(cut) as Report);
  }
  return text;
}

function render(report: Report): string {
  const sections = SECTIONS.map(({ title, body }) => ({ title, text: body(report) })).filter(({ text }) => text);
  return paragraphs(
    `# ${line(report.title)}`,
    headline(report),
    ...sections.map(({ title, text }) => `## ${title}\n\n${text}`),
  );
}
