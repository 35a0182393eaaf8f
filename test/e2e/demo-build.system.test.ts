import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { useHome } from '../support/project.js';

const LONG = 900_000;
const home = useHome();

it(
  'builds a web app in the demo, through a rejected contract, a low score and a regression',
  async () => {
    const project = home.project();
    project.env.TMPDIR = home.folder;
    const { exitCode, json, stderr } = await project.cli('demo', '--build', '--json');
    expect(stderr).toMatch(/critic objects[^]*fell short: correctness 6[^]*Sprint 1 had passed, and now[^]*Completed/);
    expect(exitCode).toBe(0);

    const record = join(json.report, '..');
    const report = JSON.parse(readFileSync(join(record, 'report.json'), 'utf8'));
    expect(report).toMatchObject({ result: 'PASS', sprints_done: 2, attempts: 4 });
    const kept = readdirSync(record, { recursive: true }) as string[];
    expect(kept.filter((path) => path.endsWith('app-evaluator/outputs/shelf.png'))).toHaveLength(3);
    for (const name of ['summary-1.md', 'summary-2.md', 'evaluation-1.md', 'evaluation-2.md', 'screenshot-2-2.png'])
      expect(kept).toContain(`sprints/sprint-2/${name}`);

    expect(project.git('-C', json.project, 'status', '--porcelain', '--branch')).toBe('## main');
    project.git('-C', json.project, 'switch', json.branch);
    expect(readdirSync(join(json.project, 'docs/sprints/sprint-2')).filter((name) => name.endsWith('.md'))).toEqual(
      ['contract', 'execution-brief', 'findings', 'handoff', 'spec'].map((name) => `${name}.md`),
    );
    const prettier = new URL('../../node_modules/prettier/bin/prettier.cjs', import.meta.url).pathname;
    execFileSync(process.execPath, [prettier, '--check', '--prose-wrap=always', 'docs'], { cwd: json.project });
  },
  LONG,
);
