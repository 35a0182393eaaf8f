// The demo's agent, for the `command` driver. It is a script and calls no model: it copies prepared work from work/,
// forgets a criterion on its first attempt, misspells a word, and once claims to be out of capacity. The engine around it
// is the real one.
import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

const { STORYRUN_STAGE: stage, STORYRUN_ATTEMPT: attempt, STORYRUN_OUTPUTS: outputs } = process.env;
const EXIT_NO_CAPACITY = 75;
const PAUSE_MS = 3000;

const DOCUMENT = 'docs/architecture.md';
const prompt = await text(process.stdin);
const isMisspelt = () => readFileSync(DOCUMENT, 'utf8').includes('droped');
const beside = (path) => new URL(path, import.meta.url);
const output = (file, value) =>
  writeFileSync(join(outputs, file), typeof value === 'string' ? value : JSON.stringify(value, null, 2));
const close = (more) => console.log(JSON.stringify({ cost_usd: 0, ...more }));

function write(path, prepared) {
  console.log(`Scripted agent: writing ${path}`);
  copyFileSync(beside(`work/${prepared}`), path);
}

function implementer() {
  const first = attempt === '1';
  write('src/slug.js', first ? 'slug-1.js' : 'slug-2.js');
  const spellings = first ? '' : ' `ß`, `æ` and `ø` have no accent to split off, so they are spelled out from a table.';
  output('summary.md', `\`slug\` splits each letter from its accents and drops them.${spellings}\n`);
}

function tester() {
  write('test/accents.test.js', 'accents.js');
  // At first it tests only one of the three letters. The engine's mutants show that, and it adds the other two.
  write('test/spellings.test.js', 'spellings.js');
  const isThorough = prompt.includes('faults that your tests missed');
  if (!isThorough) writeFileSync('test/spellings.test.js', readFileSync('test/spellings.test.js', 'utf8').replace(/\ntest\('spells out æ.*/s, ''));
  output('tests.json', {
    covers: [
      { criterion: 1, files: ['test/accents.test.js'], tests: ['drops accents'] },
      { criterion: 2, files: ['test/spellings.test.js'], tests: ['spells out ß', ...(isThorough ? ['spells out æ and ø, capitals too'] : [])] },
      { criterion: 3, files: ['test/slug.test.js'], tests: ['joins words with hyphens'], preserves: true },
    ],
  });
}

function documenter() {
  if (!existsSync(beside('paused'))) {
    writeFileSync(beside('paused'), '');
    console.error('a scripted usage limit');
    close({ resets_at: new Date(Date.now() + PAUSE_MS).toISOString() });
    process.exit(EXIT_NO_CAPACITY);
  }
  write(DOCUMENT, 'architecture.md');
  if (!prompt.includes('(finding F')) writeFileSync(DOCUMENT, readFileSync(DOCUMENT, 'utf8').replace('dropped', 'droped'));
  output('summary.md', '`docs/architecture.md` says what becomes of accents and of the three letters.\n');
}

function inspector() {
  const emptySlug = {
    about: 'surroundings',
    title: 'A title with no Latin letters gets an empty slug',
    body: '`slug` keeps only `a` to `z` and digits, so a title in Greek or Japanese becomes an empty string, and all such pages get one address.',
    category: 'robustness',
    severity: 2,
    confidence: 'high',
    paths: ['src/slug.js'],
  };
  const misspelling = {
    about: 'change',
    title: 'The architecture document misspells "dropped"',
    body: 'The new sentence on accents says "droped".',
    category: 'docs-drift',
    severity: 1,
    confidence: 'high',
    paths: [DOCUMENT],
  };
  output('findings.json', { findings: isMisspelt() ? [emptySlug, misspelling] : [emptySlug] });
}

async function verifier() {
  const { slug } = await import(pathToFileURL(resolve('src/slug.js')));
  const examples = [
    ['Café crème', 'cafe-creme'],
    ['Straße', 'strasse'],
    ['Hello, World', 'hello-world'],
  ];
  const criteria = examples.map(([title, wanted], index) => {
    const evidence = `slug("${title}") gives "${slug(title)}".`;
    console.log(`Scripted agent: ${evidence}`);
    return { criterion: index + 1, met: slug(title) === wanted, evidence };
  });
  const issues = examples
    .filter(([title, wanted]) => slug(title) !== wanted)
    .map(([title, wanted]) => ({
      location: 'src/slug.js',
      problem: `slug("${title}") gives "${slug(title)}", not "${wanted}".`,
      required: `slug("${title}") gives "${wanted}".`,
    }));
  const handling = isMisspelt() ? { fix: { needs: 'wording', paths: [DOCUMENT], required: 'It says "dropped".' } } : { repaired: 'The document now says "dropped".' };
  output(
    'verdict.json',
    issues.length > 0
      ? { status: 'failed', category: 'implementation', criteria, issues }
      : { status: 'passed', criteria, weighed: [...prompt.matchAll(/^(F\d+), from the/gm)].map(([, id]) => ({ id, ...handling })) },
  );
}

await { implementer, tester, documenter, inspector, verifier }[stage]();
close();
