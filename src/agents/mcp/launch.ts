// Usage: `node launch.js VARIABLE`. It is the MCP server that the variable defines, on stdin and stdout.
import { spawn } from 'node:child_process';
import { BASE_VARIABLES, decodeServer } from './definition.js';

const { command, url = '', env, headers } = decodeServer(process.env[process.argv[2] ?? ''] ?? '');

if (command) {
  const [program = '', ...args] = command;
  const base = Object.entries(process.env).filter(([name]) => BASE_VARIABLES.includes(name));
  const server = spawn(program, args, { env: { ...Object.fromEntries(base), ...env }, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => server.kill(signal));
  server.on('exit', (code) => process.exit(code ?? 1));
  server.on('error', ({ message }) => {
    process.stderr.write(`Cannot start ${program}: ${message}\n`);
    process.exitCode = 127;
  });
} else {
  // This is imported late because a command needs no HTTP client.
  const { bridge } = await import('./bridge.js');
  await bridge(url, headers);
}
