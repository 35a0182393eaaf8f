// What masking adds to a job that prints 1 GB: node bench/masking.js
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CappedFile } from '../dist/platform/jobs/capped-file.js';
import { Mask } from '../dist/platform/secrets/mask.js';

const CHUNK_BYTES = 64 * 1024;
const secrets = Array.from({ length: 20 }, (_, at) => ({
  name: `KEY_${at}`,
  value: randomBytes(30).toString('base64'),
}));
const line = `${JSON.stringify({ type: 'assistant', text: `The suite passes. ${randomBytes(60).toString('base64')}` })}\n`;
const chunk = Buffer.from(`${secrets[0].value}\n${line.repeat(1000)}`).subarray(0, CHUNK_BYTES);
const folder = mkdtempSync(join(tmpdir(), 'storyrun-bench-'));

for (const known of [[], secrets]) {
  const before = process.cpuUsage();
  const file = new CappedFile(join(folder, String(known.length)), undefined, new Mask(known));
  for (let written = 0; written < 2 ** 30; written += CHUNK_BYTES) file.write(chunk);
  file.flush();
  const { user, system } = process.cpuUsage(before);
  console.log(`${known.length} secrets: ${((user + system) / 1e6).toFixed(1)} s of CPU`);
}
rmSync(folder, { recursive: true });
