import { bullets, code, fenced, paragraphs, section } from '../../platform/markdown/compose.js';

export const CONVENTION_FILES = [
  'CLAUDE.md',
  'AGENTS.md',
  'CONTRIBUTING.md',
  'CONTRIBUTING.rst',
  'CONTRIBUTING',
  '.github/CONTRIBUTING.md',
  'docs/CONTRIBUTING.md',
];

export const conventionsSection = (found: string[]): string =>
  section(
    "## The repository's conventions",
    found.length > 0 &&
      'These files say how work is built and written here. Follow them, except where they speak of commits, branches or pull requests, which are not yours to make.',
    bullets(found.map(code)),
  );

export const skillsSection = (skills: { path: string; text: string }[]): string =>
  section(
    '## Skills',
    skills.length > 0 && 'The project gives your stage these instructions. Files that one names lie beside it.',
    ...skills.map(({ path, text }) => paragraphs(`### ${code(path)}`, fenced(text, 'markdown'))),
  );
