// The agent of `demo --build`, for the `command` driver. It is a script and calls no model. It plays every role, and makes
// three mistakes on purpose: a contract that is too easy, a fault that only the evaluator finds, and a regression.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { contracts, firstDraft, spec } from './papers.mjs';

const { STORYRUN_STAGE: stage, STORYRUN_SPRINT: sprint, STORYRUN_OUTPUTS: outputs } = process.env;
const isFirst = process.env.STORYRUN_ATTEMPT === '1';
const prompt = await text(process.stdin);

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const output = (file, value) =>
  writeFileSync(join(outputs, file), typeof value === 'string' ? value : JSON.stringify(value, null, 2));
const criteria = (evidence) => [1, 2].map((criterion) => ({ criterion, met: true, evidence }));
const visit = () => execFileSync('storyrun', ['browse', beside('visit.mjs')], { stdio: 'inherit' });

/** What each sprint's first attempt gets wrong, as [file, right text, wrong text]. */
const SLIPS = {
  1: [
    ['src/shelf.js', 'given.trim()', 'given'],
    ['test/adding.test.js', "['', '   ']", "['']"],
  ],
  2: [['src/server.js', 'error.status ?? 400', '404']],
};
const ANSWERS = {
  1: 'Titles are trimmed, so one of spaces is refused, and a test shows it.',
  2: 'Each refusal has its own status again.',
};

const ROLES = {
  planner: () => output('spec.json', spec),

  'contract-author': () => output('contract.json', sprint === '1' && isFirst ? firstDraft : contracts[sprint]),

  'contract-critic'() {
    const objections = ['Too easy: the spec refuses a blank title, and no criterion or check says so. Add both.'];
    const isComplete = sprint !== '1' || prompt.includes('Give the book a title.');
    output('review.json', isComplete ? { agreed: true } : { agreed: false, objections });
  },

  generator() {
    cpSync(beside(`work/${sprint}`), '.', { recursive: true });
    for (const [file, right, wrong] of isFirst ? SLIPS[sprint] : [])
      writeFileSync(file, readFileSync(file, 'utf8').replace(right, wrong));
    output('summary.md', `${contracts[sprint].objective}${isFirst ? '' : `\n\nOn the feedback: ${ANSWERS[sprint]}`}\n`);
  },

  async evaluator() {
    const { Shelf } = await import(pathToFileURL(resolve('src/shelf.js')));
    try {
      new Shelf().add('   ');
    } catch {
      return output('scorecard.json', {
        scores: { correctness: 9, completeness: 10, tests: 8, craft: 9 },
        lost: { correctness: 'Titles have no limit in length.', tests: 'No test starts the server.', craft: 'Routes are matched by hand.' },
        criteria: criteria('src/shelf.js does it, also for a title of spaces.'),
      });
    }
    const [first, second] = criteria('src/shelf.js keeps the list.');
    output('scorecard.json', {
      scores: { correctness: 6, completeness: 8, tests: 6, craft: 9 },
      lost: { correctness: 'A title of spaces is accepted.', tests: 'Only the empty title is tried.' },
      criteria: [first, { ...second, met: false, evidence: 'add("   ") puts a blank book on the list.' }],
      feedback: ['src/shelf.js: refuse a title that holds only spaces, and test it.'],
    });
  },

  'app-evaluator'() {
    visit();
    output('scorecard.json', {
      scores: { correctness: 10, completeness: 10 },
      criteria: criteria('Three books were added, and a reload kept the list. See shelf.png.'),
    });
  },

  'design-judge'() {
    visit();
    output('scorecard.json', {
      scores: { design_quality: 9, originality: 8, craft: 10, usability: 10 },
      lost: { design_quality: 'There is no dark scheme.', originality: 'Only the coloured spines are its own.' },
    });
  },
};

await ROLES[stage]();
console.log(JSON.stringify({ cost_usd: 0 }));
