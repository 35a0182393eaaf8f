// The manual's examples are read by the code that reads the real thing.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { contractSchema } from '../../src/agents/outputs/build.js';
import { blockedSchema, findingsSchema, notesSchema, testsSchema } from '../../src/agents/outputs/schemas.js';
import { declareProgram } from '../../src/cli/program/index.js';
import { GATES } from '../../src/gates/index.js';
import { checklistSchema } from '../../src/planning/checklist.js';
import { packagePath } from '../../src/platform/package.js';
import { readWith } from '../../src/platform/yaml/read.js';
import { poolSettingsSchema } from '../../src/pool/settings.js';
import { readConfig } from '../../src/project/config/read.js';
import { configSchema } from '../../src/project/config/schema.js';
import { readPipeline } from '../../src/project/pipelines/read.js';
import { readStory } from '../../src/project/stories/read.js';
import { ATTENTION } from '../../src/reporting/report/schema.js';

const filesIn = (folder: string) => readdirSync(packagePath(folder), { recursive: true }) as string[];
const markdownIn = (folder: string) =>
  filesIn(folder).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : []));
const PAGES = ['README.md', 'CONTRIBUTING.md', ...markdownIn('docs')];
const read = (page: string) => readFileSync(packagePath(page), 'utf8');
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found]) => found!);
const blocks = (text: string, language: string) =>
  captured(text, new RegExp(`^\`\`\`(?:${language})\n(.*?)^\`\`\``, 'gms'));
const everyCommand = (command: Command): Command[] => [command, ...command.commands.flatMap(everyCommand)];

const commandsIn = (script: string) => captured(script, /(?:^|[\s(])storyrun ((?:"[^"]*"|'[^']*'|[^\n#|&)<>;])+)/gm);

const COMMANDS = declareProgram().commands.map((command) => command.name());
const DEFAULTS = configSchema.parse({ test_command: 'make' });
const spansIn = (text: string) => captured(text.replace(/^```.*?^```/gms, ''), /`([^`]+)`/g);

/** In a sentence, a command with a flag often goes without `storyrun`. */
const mentionsIn = (text: string) =>
  spansIn(text).flatMap((span) =>
    commandsIn(COMMANDS.includes(span.split(' ')[0]!) && span.includes(' -') ? `storyrun ${span}` : span),
  );

/** Why the real parser refuses a command. A mention in a sentence need not be whole. */
function refusalOf(line: string, { isWhole }: { isWhole: boolean }) {
  const program = declareProgram();
  for (const command of everyCommand(program)) {
    command
      .exitOverride()
      .configureOutput({ writeErr() {}, writeOut() {} })
      .removeAllListeners('option:metrics');
    if (command.commands.length === 0) command.action(() => {});
  }
  try {
    program.parse(captured(line.replace(/[[\]]/g, ''), /("[^"]*"|'[^']*'|\S+)/g), { from: 'user' });
    return [];
  } catch (error) {
    const { code, exitCode, message } = error as { code: string; exitCode: number; message: string };
    return exitCode === 0 || (!isWhole && /missing|\.help$/i.test(code)) ? [] : [`storyrun ${line}: ${message}`];
  }
}

const lacking = (text: string, defaults: Record<string, string>) =>
  Object.entries(defaults)
    .filter(([key]) => !new RegExp(`^${key}:`, 'm').test(text))
    .reduce((whole, [key, value]) => `${whole}${key}: ${value}\n`, text);

const READERS = [
  (text: string) => readConfig(lacking(text, { test_command: 'make' })),
  (text: string) =>
    readStory(
      lacking(text, { story: '{id: story-001, title: A}', acceptance_criteria: '[B]' }),
      /\bid: ([\w-]+)/.exec(text)?.[1] ?? 'story-001',
    ),
  (text: string) =>
    readPipeline(text, 'mine', [...filesIn('prompts'), ...captured(text, /prompt: ([\w./-]+)/g)], GATES),
  (text: string) => readWith(checklistSchema, text),
  (text: string) => readWith(poolSettingsSchema, text),
];
const isAccepted = (text: string) => READERS.some((reader) => reader(text).errors.length === 0);

const anchorsIn = (text: string) =>
  captured(text, /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, '')
      .replaceAll(' ', '-'),
  );

function isBroken(page: string, link: string) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return !existsSync(packagePath(target)) || (anchor !== undefined && !anchorsIn(read(target)).includes(anchor));
}

it.each([...PAGES, ...markdownIn('plugin')])('%s has only commands that exist', (page) => {
  const whole = blocks(read(page), 'sh|console').flatMap((block) => commandsIn(block.replace(/^\s*#.*| # .*/gm, '')));
  const mentions = mentionsIn(read(page));
  expect([
    ...whole.flatMap((line) => refusalOf(line, { isWhole: true })),
    ...mentions.flatMap((line) => refusalOf(line, { isWhole: false })),
  ]).toEqual([]);
});

it.each(PAGES)('%s has only YAML that storyrun accepts, and links that lead somewhere', (page) => {
  const inline = spansIn(read(page)).filter((span) => span.includes(': ') && span.split(':')[0]! in configSchema.shape);
  const examples = [...blocks(read(page), 'yaml'), ...inline.map((span) => `${span}\n`)];
  expect(examples.filter((text) => !isAccepted(text))).toEqual([]);
  expect(captured(read(page), /\]\((?!https?:)([^)\s]+)\)/g).filter((link) => isBroken(page, link))).toEqual([]);
});

it.each(PAGES)('%s names only scripts that exist', (page) => {
  const { scripts } = JSON.parse(read('package.json'));
  expect(captured(read(page), /npm run ([\w:]+)/g).filter((name) => !(name in scripts))).toEqual([]);
  const files = captured(read(page), /node ((?:bench|scripts)\/\S+\.js)/g);
  expect(files.filter((file) => !existsSync(packagePath(file)))).toEqual([]);
});

it('names only source files that exist in the architecture', () => {
  const paths = spansIn(read('docs/architecture.md')).filter((span) => span.startsWith('src/'));
  expect(paths.length).toBeGreaterThan(10);
  expect(paths.filter((path) => !existsSync(packagePath(path)))).toEqual([]);
});

it.each([
  ['docs/configuration.md', configSchema.shape, DEFAULTS],
  ['docs/builds.md', DEFAULTS.build, DEFAULTS.build],
])('%s has every key, with the default that the code has', (page, keys, defaults) => {
  expect(Object.keys(keys).filter((key) => !spansIn(read(page)).includes(key))).toEqual([]);
  const rows = [...read(page).matchAll(/^\| `(\w+)` +\| `?(.*?)`? +\|.*\|$/gm)];
  const stated = Object.fromEntries(rows.map(([, key, value]) => [key, value]));
  const plain = Object.entries(defaults).filter(([key, value]) => typeof value !== 'object' && key !== 'test_command');
  expect(stated).toMatchObject(Object.fromEntries(plain.map(([key, value]) => [key, String(value)])));
});

it.each([
  ['docs/agents.md', /^{"covers"/, testsSchema],
  ['docs/agents.md', /^{"findings"/, findingsSchema],
  ['docs/agents.md', /^{"reason"/, blockedSchema],
  ['docs/agents.md', /^{"needed_edits"/, notesSchema],
  ['docs/builds.md', /^{"/, contractSchema.shape.checks.element],
])('%s has only JSON that storyrun accepts: %s', (page, start, schema) => {
  const examples = spansIn(read(page)).flatMap((span) => (start.test(span) ? [JSON.parse(span)] : []));
  expect(examples).not.toEqual([]);
  expect(examples.map((example) => schema.parse(example))).toMatchObject(examples);
});

it('has only examples that work in its help', () => {
  let help = '';
  for (const command of everyCommand(declareProgram()))
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const examples = captured(help, /^Examples:\n((?: {2}.*\n)+)/gm).flatMap(commandsIn);
  expect(examples.length).toBeGreaterThan(30);
  expect(examples.flatMap((line) => refusalOf(line, { isWhole: true }))).toEqual([]);
});

it('names every command in the manual', () => {
  const manual = PAGES.map(read).join('\n');
  const names = declareProgram()
    .createHelp()
    .visibleCommands(declareProgram())
    .map((command) => command.name());
  expect(names.filter((name) => name !== 'help' && !new RegExp(`(storyrun |\`)${name}\\b`).test(manual))).toEqual([]);
});

it("explains every kind of point in a report's attention", () => {
  expect(Object.keys(ATTENTION).filter((kind) => !read('docs/running.md').includes(`\`${kind}\``))).toEqual([]);
});

it('would notice a wrong command, key or link', () => {
  expect(commandsIn('storyrun run --al # all\n').flatMap((line) => refusalOf(line, { isWhole: true }))).toHaveLength(1);
  expect(refusalOf('cancel', { isWhole: true })).toHaveLength(1);
  expect(mentionsIn('Try `cancel --forse`.').flatMap((line) => refusalOf(line, { isWhole: false }))).toHaveLength(1);
  expect([isAccepted('max_retries: 1\n'), isAccepted('max_retrys: 1\n')]).toEqual([true, false]);
  expect([isBroken('README.md', 'docs/gates.md'), isBroken('README.md', 'docs/gates.md#none')]).toEqual([false, true]);
});
