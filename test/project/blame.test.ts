import { faultyFilesIn } from '../../src/project/stories/blame.js';

const FILES = [
  'index.js',
  'src/slug.ts',
  'src/index.js',
  'test/old.test.ts',
  'packages/a/lib/x.py',
  'app/[id]/page.tsx',
];

it.each([
  [`test/old.test.ts(1,10): error TS2305: Module '"../src/slug.ts"' has no exported member.`, ['test/old.test.ts']],
  ['\n> lint\n> eslint src/slug.ts\n\n/clone/src/index.js\n  3:1  error  Unexpected var  no-var', ['src/index.js']],
  ['\u001b[96msrc/slug.ts\u001b[0m:\u001b[93m3\u001b[0m - error', ['src/slug.ts']],
  [
    '[warn] ./test/old.test.ts\n[warn] src/slug.ts\n[warn] Code style issues found.',
    ['test/old.test.ts', 'src/slug.ts'],
  ],
  ['F401 unused import\n --> lib/x.py:1:8', ['packages/a/lib/x.py']],
  ['  File "/clone/packages/a/lib/x.py", line 3', ['packages/a/lib/x.py']],
  ['app/[id]/page.tsx(4,2): error', ['app/[id]/page.tsx']],
  ['Error in src/slug.ts.', ['src/slug.ts']],
  ['file:///clone/src/slug.ts:2\n    at main (/clone/index.js:1:1)', ['src/slug.ts']],
  ['/clone/node_modules/x/index.js:1\nsrc/gone.ts: error', []],
])('finds the faulty files in %j', (output, files) => {
  expect(faultyFilesIn(output, FILES)).toEqual(files);
});
