import { promptsOf } from './prompts.js';

/** Files that sort first and have nothing to do with the change. */
const crowd = (folder: string, extension: string) =>
  Object.fromEntries(Array.from({ length: 31 }, (_, at) => [`${folder}/a${at}.${extension}`, '\n']));

async function neighbours(project: Parameters<typeof promptsOf>[0], change: object): Promise<string[]> {
  const run = await promptsOf(project);
  await run.change(change);
  const [list] = (await run.render('inspector')).split('## What to read')[1].split('\n## ');
  return [...list.matchAll(/^- `(.*)`: (.*)$|^\d+ more are left out/gm)].map(([all, path, why]) =>
    path ? `${path}: ${why}` : all,
  );
}

it('are chosen by imports and by history, the closest first, and not by the alphabet', async () => {
  const files = {
    ...crowd('src', 'js'),
    'src/zip.js': `const slug = require('./slug');`,
    'app/page.tsx': `import { slug } from '@/src/slug';`,
    'src/words/index.js': '',
    'src/other/slug.js': '',
    'src/other/user.js': `import './slug.js'; // Not ../slug.js`,
  };
  const history = [
    ...[1, 2, 3, 4].map((at) => ({ 'src/slug.js': `// ${at}`, 'types/slug.d.ts': `// ${at}` })),
    { 'src/a1.js': '// Alone.' },
  ];
  expect(await neighbours({ files, history }, { 'src/slug.js': `import './words'; import 'node:fs';` })).toEqual([
    'types/slug.d.ts: has changed with one before',
    'src/zip.js: imports a changed file',
    'app/page.tsx: imports a changed file',
    'src/words/index.js: is imported by one',
    'test/slug.test.js: imports a changed file',
  ]);
});

it("include those that import a folder's main file, and are no more than the config allows", async () => {
  const files = { 'index.js': '', 'bin/cli.js': `require('..')`, 'example/use.js': `require('../')` };
  expect(await neighbours({ files, config: { inspect_neighbours: 1 } }, { 'index.js': '// New.' })).toEqual([
    'bin/cli.js: imports a changed file',
    '1 more are left out',
  ]);
});

it('follow the imports of Python', async () => {
  const files = {
    ...crowd('lib/shop', 'py'),
    'lib/shop/price.py': '',
    'lib/shop/cart.py': 'from . import price',
    'lib/shop/web/view.py': 'from ..price import total',
    'tools/report.py': 'from shop.price import total',
    'tools/other.py': 'price = 1',
    'lib/shop/tax/__init__.py': '',
  };
  expect((await neighbours({ files }, { 'lib/shop/price.py': 'from .tax import rate' })).sort()).toEqual([
    'lib/shop/cart.py: imports a changed file',
    'lib/shop/tax/__init__.py: is imported by one',
    'lib/shop/web/view.py: imports a changed file',
    'tools/report.py: imports a changed file',
  ]);
});

it('are, in another language, the files that name a changed one, and then its folder', async () => {
  const files = { 'a/Price.java': '', 'a/Aside.java': '', 'b/Cart.java': 'Price p;', 'b/Other.java': '' };
  expect(await neighbours({ files }, { 'a/Price.java': 'class Price {}' })).toEqual([
    'b/Cart.java: names one',
    'a/Aside.java: is in the same folder',
  ]);
});

it('include only a few of the tests, however many import the change', async () => {
  const tests = Object.keys(crowd('test', 'js')).map((path) => [path, `import '../src/slug.js';`]);
  const files = { ...Object.fromEntries(tests), 'src/user.js': `import './slug.js';` };
  const listed = await neighbours({ files }, { 'src/slug.js': '// New.' });
  expect([listed[0], listed.length]).toEqual(['src/user.js: imports a changed file', 6]);
});
