import { stringify } from 'yaml';

export const QUESTIONS = ['existing-code', 'false-sentences', 'dependents', 'bad-input'];
export const answer = (question: string) => ({
  question,
  answer: 'Nothing.',
  searched: 'git grep -i slug, everywhere',
});

/** A story for the sample project, as an agent that plans it leaves it. */
export const planned = (changes: object = {}) => ({
  story: { title: 'Slugs drop accents' },
  opening: { need: 'Accents break links.', change: 'They are dropped.', stays: 'Plain titles keep their slugs.' },
  mentions: {
    searched: 'git grep -i slug',
    found: [{ file: 'docs/architecture.md', says: 'What slug does.', changes: true }],
  },
  risks: QUESTIONS.map(answer),
  acceptance_criteria: ['A letter with an accent becomes the plain letter'],
  scope: { modify: ['src/', 'test/', 'docs/'], do_not_modify: ['package.json (no new dependency)'] },
  technical_plan: { likely_file_changes: [{ file: 'src/slug.js', stage: 'implementer' }] },
  assumptions: ['Other scripts are kept as they are.'],
  left_out: [{ problem: 'Punctuation is kept.', ground: 'undecided', reason: 'Marketing has to choose first.' }],
  ...changes,
});

export const plannedText = (changes: object = {}) => stringify(planned(changes));

/** Several stories, each of which is the planned one with a title and these changes. */
export const splitText = (...parts: object[]) =>
  stringify(
    { stories: parts.map((changes, at) => planned({ story: { title: `Part ${at + 1}` }, ...changes })) },
    { aliasDuplicateObjects: false },
  );
export const taking = (...request_criteria: unknown[]) => ({ request_criteria, acceptance_criteria: undefined });
