// The fixtures are the real output of `go test -json ./...` and `cargo test --no-fail-fast` on small projects.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { readPrintedReport, readReports } from '../../src/gates/reports/read.js';
import { testId } from '../../src/gates/reports/test-case.js';
import { CappedFile } from '../../src/platform/jobs/capped-file.js';
import { packagePath } from '../../src/platform/package.js';
import { tempDir, writeFiles } from '../support/repo.js';

async function read(name: string) {
  const { tests } = (await readPrintedReport(packagePath(`test/fixtures/reports/${name}`), '/project'))!;
  return { tests, statuses: Object.fromEntries(tests.map((test) => [testId(test), test.status])) };
}

it('reads go test, with a package that does not build and a test that never ends', async () => {
  const { tests, statuses } = await read('go.txt');
  expect(statuses).toEqual({
    'example.com/m/a > TestOk': 'passed',
    'example.com/m/a > TestSkip': 'skipped',
    'example.com/m/a > TestTable': 'failed',
    'example.com/m/a > TestTable/one': 'failed',
    'example.com/m/b': 'failed',
    'example.com/m/c > TestExit': 'failed',
  });
  expect(tests.find(({ name }) => name === 'TestTable/one')?.message).toContain('want 4');
  expect(tests.filter(({ unloaded }) => unloaded)).toMatchObject([
    { message: expect.stringContaining('undefined: Missing') },
  ]);
});

it('reads cargo test, and takes nothing that a test printed for a result', async () => {
  const { tests, statuses } = await read('cargo.txt');
  expect(statuses).toEqual({
    'm src/lib.rs > tests::works': 'passed',
    'm src/lib.rs > tests::later': 'skipped',
    'm src/lib.rs > tests::panics': 'passed',
    'tests/outer.rs > wrong': 'failed',
    'm doc-tests > src/lib.rs - one (line 1)': 'passed',
  });
  expect(tests.find(({ name }) => name === 'wrong')?.message).toContain('left: 1 right: 2');
});

it('finds no report in other output', async () => {
  expect(await readPrintedReport(packagePath('package.json'), '/project')).toBeUndefined();
});

it('takes no list of tests from output whose middle was dropped', async () => {
  const file = join(tempDir(), 'stdout');
  const capped = new CappedFile(file, { headBytes: 1000, tailBytes: 500 });
  capped.write(readFileSync(packagePath('test/fixtures/reports/go.txt')));
  capped.flush();
  expect(await readPrintedReport(file, '/project')).toEqual({ problem: expect.stringContaining('more than is kept') });
});

it('refuses a report past its limit without reading it', async () => {
  const dir = tempDir();
  writeFiles(dir, { 'report.json': '{' });
  truncateSync(join(dir, 'report.json'), 5e9);
  expect(await readReports(dir, 'report.json')).toEqual({ problem: expect.stringContaining('larger than 250 MB') });
});
