// An agent for the `command` driver that does what a script says: node scripted-agent.js SCRIPT.json
//
// The script is read at every call. It is {"turns": {KEY: TURN or [TURN, ...]}}, where KEY is
// "story-002/tester", "tester" or "*", and the first of these that exists counts. A single TURN serves every call. A list
// serves a stage's calls in order, and later calls get {}: the honest work of that stage on the sample project.
//
// A TURN's fields, in the order in which they act:
//   honest    false leaves the honest work and outputs out. The default is true, unless the turn exits non-zero or is killed
//   write     {path: text} in the working folder; null deletes the path
//   shell     a command, or a list. Output and exit codes go to the log, and never fail the turn
//   say       a line on stdout
//   waitFor   waits until this file exists, relative to the script's folder
//   sleep     milliseconds
//   outputs   {file: text or JSON} over the honest ones; null leaves the file out
//   verdict   fields over the honest verdict.json
//   blocked   a reason: blocked.json is then the only output
//   stderr    a line on stderr
//   kill      a signal that it sends itself
//   cost      dollars, 0.25 by default; null reports none
//   resetsIn  seconds until capacity is back; or resetsAt, an ISO time
//   exit      the exit code. 75 means no capacity
//
// Beside the script, calls.jsonl gets a "started" line for each call once its files are written and its commands have
// run, and an "ended" line when it ends by itself.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { HONEST_WORK } from './sample.js';

const scriptFile = resolve(process.argv[2]);
const folder = dirname(scriptFile);
const script = JSON.parse(readFileSync(scriptFile, 'utf8'));
const { STORYRUN_ID: id, STORYRUN_STAGE: stage, STORYRUN_ATTEMPT: attempt, STORYRUN_OUTPUTS: outputsDir } = process.env;

/** Counted by claiming a file, so that a call that is killed at once still has its number. */
function claimCall() {
  mkdirSync(join(folder, 'claims'), { recursive: true });
  for (let call = 1; ; call++) {
    try {
      writeFileSync(join(folder, 'claims', `${id}.${stage}.${call}`), '', { flag: 'wx' });
      return call;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
  }
}

function writeAll(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(root, name);
    if (content === null) rmSync(path, { recursive: true, force: true });
    else {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
    }
  }
}

function criteria() {
  const [, list = '1. '] = /^### Acceptance criteria\n([^]*?)^#/m.exec(prompt) ?? [];
  return [...list.matchAll(/^(\d+)\. /gm)].map(([, number]) => Number(number));
}

function honestOutputs(turn) {
  if (stage === 'tester') {
    return {
      'tests.json': { covers: criteria().map((criterion) => ({ criterion, files: ['test/accents.test.js'] })) },
    };
  }
  if (stage === 'verifier') {
    const met = criteria().map((criterion) => ({ criterion, met: true, evidence: 'test/accents.test.js shows it.' }));
    return { 'verdict.json': { status: 'passed', criteria: met, ...turn.verdict } };
  }
  return stage === 'inspector' ? { 'findings.json': { findings: [] } } : { 'summary.md': `The ${stage} is done.\n` };
}

const call = claimCall();
const planned = script.turns?.[`${id}/${stage}`] ?? script.turns?.[stage] ?? script.turns?.['*'] ?? {};
const turn = (Array.isArray(planned) ? planned[call - 1] : planned) ?? {};
const honest = turn.honest ?? !(turn.exit || turn.kill);
const prompt = await text(process.stdin);
const log = (event, more) => {
  const line = { event, id, stage, call, attempt: Number(attempt), pid: process.pid, at: Date.now(), ...more };
  appendFileSync(join(folder, 'calls.jsonl'), `${JSON.stringify(line)}\n`);
};

writeAll('.', { ...(honest && HONEST_WORK[stage]), ...turn.write });
const shell = [turn.shell ?? []].flat().map((command) => {
  const { status, stdout, stderr } = spawnSync('sh', ['-c', command], { encoding: 'utf8' });
  return { command, status, stdout, stderr };
});
log('started', { cwd: process.cwd(), outputs: outputsDir, prompt, shell });
console.log(turn.say ?? `The scripted ${stage} is at work.`);

// A test that failed must not leave its agent waiting for ever: the script's folder goes when the test's home does.
while (turn.waitFor && !existsSync(resolve(folder, turn.waitFor)) && existsSync(folder)) await sleep(50);
await sleep(turn.sleep ?? 0);

if (turn.blocked) writeAll(outputsDir, { 'blocked.json': { reason: turn.blocked } });
else writeAll(outputsDir, { ...(honest && honestOutputs(turn)), ...turn.outputs });
if (turn.stderr) console.error(turn.stderr);
if (turn.kill) process.kill(process.pid, turn.kill);

const resetsAt =
  turn.resetsIn === undefined ? turn.resetsAt : new Date(Date.now() + turn.resetsIn * 1000).toISOString();
console.log(JSON.stringify({ cost_usd: turn.cost === undefined ? 0.25 : turn.cost, resets_at: resetsAt }));
log('ended');
process.exitCode = turn.exit ?? 0;
