import { CONVENTIONAL } from '../commits/message.js';
import { documentPaths, sourcePaths, testPaths } from './layout.js';
import type { Match, Settings } from './starter.js';
import { STARTERS } from './starters.js';
import { shows, type Sign, type Survey } from './survey.js';

export interface Proposal extends Pick<Match, 'guess' | 'plain'> {
  /** The name of the starter that fits, such as "pnpm with vitest". Null when none does. */
  starter: string | null;
  /** Other starters that fit but whose tests the test command does not run, each with a check that would run them. */
  others: { name: string; check: string }[];
  settings: Settings;
  /** The person gave the selection command, so it stays even if it fails. */
  keepsSelection?: boolean;
}

const CONVENTIONAL_MESSAGE = '{type}: {title} ({id})';
const COMMITLINT: Sign[] = [
  { files: ['commitlint.config.*', '.commitlintrc*'] },
  { files: ['package.json'], saying: /@commitlint\/config-conventional/ },
];
const TITLE_STYLES = [
  { looksLike: CONVENTIONAL, template: CONVENTIONAL_MESSAGE },
  { looksLike: /^\[[^\]]+\] /, template: '[{id}] {title}' },
  { looksLike: /^[A-Z][A-Z\d]+-\d+ /, template: '{id} {title}' },
  // A plain sentence, with no prefix of any kind.
  { looksLike: /^\p{L}(?![\w./-]*(\(.*\))?!?: |[A-Z\d]+-\d)/u, template: '{title}' },
];

/** The message template for the style that most of the recent commits follow, if there is one. */
export function commitMessageFor(subjects: string[]): string | undefined {
  const written = subjects.filter((subject) => !/^(Merge |Revert "|Initial commit$|v?\d+\.\d+\S*$)/i.test(subject));
  const isUsual = (style: RegExp): boolean => written.filter((title) => style.test(title)).length > written.length / 2;
  return TITLE_STYLES.find(({ looksLike }) => isUsual(looksLike))?.template;
}

/** The project has one setup_command, so a check for another language installs what it needs itself. */
function asCheck({ name, plain, commands }: Match): Proposal['others'][number] {
  return { name, check: [commands.setup_command, plain ?? commands.test_command].filter(Boolean).join(' && ') };
}

export function propose(survey: Survey): Proposal {
  const { files } = survey;
  const fitting = STARTERS.flatMap((starter) => {
    const match = starter.match(survey);
    const weight = match?.commands.test_command ? files.filter((file) => starter.code.test(file)).length : -1;
    return match ? [{ ...starter, ...match, weight }] : [];
  });
  const [best, ...others] = fitting.sort((a, b) => b.weight - a.weight);
  const tests = testPaths(files, best?.tests);
  const settings: Settings = {
    ...best?.commands,
    tests_dir: tests,
    inline_tests: best?.inlineTests,
    source_dirs: sourcePaths(files, tests),
    architecture_docs: documentPaths(files),
    commit_message:
      commitMessageFor(survey.subjects) ??
      (COMMITLINT.some((sign) => shows(survey, sign)) ? CONVENTIONAL_MESSAGE : undefined),
  };
  return {
    starter: best?.name ?? null,
    // A Makefile beside another starter's files usually just calls that starter's tools.
    others: others.filter(({ name, weight }) => weight > 0 && name !== 'Make').map(asCheck),
    guess: best?.guess,
    plain: best?.plain,
    settings: Object.fromEntries(Object.entries(settings).filter(([, value]) => value?.length)),
  };
}

/** The proposal with the person's own answers. No other test command is tried in place of theirs. */
export function withAnswers(proposal: Proposal, settings: Settings): Proposal {
  const differs = (key: keyof Settings): boolean => settings[key] !== proposal.settings[key];
  if (!differs('test_command') && !differs('test_report') && !differs('test_selection_command'))
    return { ...proposal, settings };
  return { starter: proposal.starter, others: proposal.others, settings, keepsSelection: true };
}

/** Replaces the test command. The report and the selection command were made for the old one, so they are dropped. */
export function withTestCommand(settings: Settings, test_command: string): Settings {
  if (test_command === settings.test_command) return settings;
  const { test_report, test_selection_command, ...rest } = settings;
  return { ...rest, test_command };
}
