// Usage: `node dist/guard.cjs POLICY_FILE`, with a PreToolUse hook's input on stdin. An agent's CLI refuses the tool
// call only on exit code 2.
import { readFileSync, writeSync } from 'node:fs';
import { messageOf } from '../../platform/errors.js';
import { parsePolicy } from '../guard/policy.js';
import { refusalOf } from '../guard/tool-call.js';
import { GUARD_REFUSAL } from '../turn-report.js';
import { thisMachine } from './this-machine.js';

async function judge(policyFile: string | undefined): Promise<string | undefined> {
  const input = readFileSync(0, 'utf8');
  if (!policyFile) throw new Error('no policy file was named');
  return refusalOf(JSON.parse(input), parsePolicy(readFileSync(policyFile, 'utf8')), thisMachine(process.env));
}

function unchecked(error: unknown): string {
  return `The call could not be checked (${messageOf(error)}). Try it in a simpler form; if every call fails, stop and say so.`;
}

void judge(process.argv[2])
  .catch(unchecked)
  .then((reason) => {
    if (!reason) return;
    process.exitCode = 2;
    writeSync(2, `${GUARD_REFUSAL}: ${reason}\n`);
  });
