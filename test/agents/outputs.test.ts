import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readOutputs } from '../../src/agents/outputs/read.js';
import { copyOutputs } from '../../src/run/folder/turn-files.js';
import { workplace, write } from './turns.js';

const MET = [1, 2].map((criterion) => ({ criterion, met: true, evidence: 'seen' }));
const ISSUE = { location: 'a.js', problem: 'wrong', required: 'right' };

function owing(schema, optional = false) {
  const { outputs, tree, root } = workplace(() => ({ agent: { driver: 'claude' }, env: {} }));
  write(join(tree, 'test/a.js'), '');
  write(join(root, 'outside.js'), 'text');
  const required = {
    format: 1 as const,
    outputs: [{ file: 'out', schema, optional }],
    criteria: 2,
    categories: ['code'],
  };
  const file = join(outputs, 'out');
  const read = (content?: string | object) => {
    if (content !== undefined) write(file, content);
    return readOutputs(required, outputs, tree);
  };
  return { file, outputs, root, read };
}
const invalid = (...problems: string[]) => ({
  kind: 'invalid',
  problems: problems.map((problem) => expect.stringContaining(problem)),
});

describe('an output file', () => {
  it.each([
    ['is missing', () => {}],
    ['is empty', (file) => write(file, '\ufeff \n')],
    ['is a symbolic link', (file) => symlinkSync('../outside.js', file)],
    ['is a symbolic link', (file) => symlinkSync('nowhere', file)],
    ['is not a plain file', (file) => execFileSync('mkfifo', [file])],
    ['is not a plain file', (file) => mkdirSync(file)],
    ['is larger than 256 KB', (file) => truncateSync(write(file, 'x'), 5e9)],
  ])('that %s is refused', async (problem, make) => {
    const { file, read } = owing('text');
    make(file);
    expect(await read()).toEqual(invalid(`out: ${problem}`));
  });

  it.each([
    ['UTF-8', (text) => Buffer.from(text)],
    ['UTF-16LE', (text) => Buffer.from(text, 'utf16le')],
    ['UTF-16BE', (text) => Buffer.from(text, 'utf16le').swap16()],
  ])('may be %s with a byte order mark', async (_, encode) => {
    const { outputs, read } = owing('text');
    writeFileSync(join(outputs, 'blocked.json'), encode('\ufeff{"reason": "Café"}\r\n'));
    expect(await read()).toEqual({ kind: 'blocked', reason: 'Café' });
  });

  it('costs no turn for a byte that is not UTF-8', async () => {
    const { outputs, read } = owing('text');
    writeFileSync(join(outputs, 'blocked.json'), Buffer.from('{"reason": "Café"}', 'latin1'));
    expect(await read()).toEqual({ kind: 'blocked', reason: 'Caf\ufffd' });
  });

  it('that is optional may be missing, but not wrong', async () => {
    const { read } = owing('notes', true);
    expect(await read()).toEqual({ kind: 'valid' });
    expect(await read('{"needed_edits": ')).toEqual(invalid('is not JSON'));
  });

  it("is held to a pipeline's own JSON Schema", async () => {
    const { read } = owing({ type: 'object', properties: { risk: { type: 'number' } }, required: ['risk'] });
    expect(await read({ risk: 1 })).toEqual({ kind: 'valid' });
    expect(await read({ risk: 'low' })).toEqual(invalid('out: risk:'));
  });

  it('gives way to blocked.json, which needs a reason', async () => {
    const { outputs, read } = owing('text');
    expect(await read('Done.')).toEqual({ kind: 'valid' });
    write(join(outputs, 'blocked.json'), {});
    expect(await read()).toEqual(invalid('blocked.json: reason'));
  });
});

describe('tests.json', () => {
  const citing = (file: string) => ({
    covers: [
      { criterion: 1, files: [file], untestable: null, unknown: true },
      { criterion: 2, untestable: 'A matter of looks' },
    ],
  });

  it('may hold nulls and unknown fields, and its paths are tidied', async () => {
    expect(await owing('tests').read(citing('./test/a.js'))).toMatchObject({
      kind: 'valid',
      covers: [{ criterion: 1, files: ['test/a.js'] }, { criterion: 2 }],
    });
  });

  it.each(['test/b.js', 'test', '../outside.js', '/test/a.js', 'test/a.js\0'])('may not cite %j', async (file) => {
    expect(await owing('tests').read(citing(file))).toEqual(invalid('which is not a file'));
  });

  it('accounts for every criterion, and no others', async () => {
    expect(await owing('tests').read({ covers: [{ criterion: 1 }, { criterion: 3, untestable: 'x' }] })).toEqual(
      invalid('criterion 2 is missing', 'there is no criterion 3', 'criterion 1 needs "files"'),
    );
  });
});

describe('verdict.json', () => {
  it.each([
    [{ status: 'passed' }],
    [{ status: 'failed', category: 'code', issues: [ISSUE] }],
    [{ status: 'failed', unfinishable: 'The criteria contradict each other' }],
    [{ status: 'failed', extend_scope: [{ path: 'b.js', reason: 'needed' }] }],
  ])('may be %j', async (fields) => {
    const verdict = { criteria: MET, ...fields };
    expect(await owing('verdict').read(verdict)).toEqual({ kind: 'valid', verdict });
  });

  it.each([
    [{ status: 'ok' }, 'status:'],
    [{ status: 'passed', criteria: MET.slice(1) }, 'criterion 1 is missing'],
    [{ status: 'failed', category: 'other', issues: [ISSUE] }, 'one of: code'],
    [{ status: 'failed', category: 'code' }, 'at least one entry in "issues"'],
  ])('may not be %j', async (fields, problem) => {
    expect(await owing('verdict').read({ criteria: MET, ...fields })).toEqual(invalid(problem));
  });
});

it('keeps a required output, however many files sort before it', async () => {
  const { file, outputs, root } = owing('text');
  write(file, 'Done.');
  for (let at = 0; at < 60; at++) write(join(outputs, `a-${at}.png`), '');
  const kept = (owed) => copyOutputs(outputs, join(root, 'kept'), owed).then(() => readdirSync(join(root, 'kept')));
  expect(await kept(['out'])).toContain('out');
  expect(await kept([])).not.toContain('out');
});
