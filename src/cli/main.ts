import { declareProgram } from './program/index.js';

const program = declareProgram();

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  if (process.platform === 'win32')
    program.error('storyrun runs on Linux and macOS. On Windows, install it inside WSL.');
  await program.parseAsync();
} catch (error) {
  (await import('./output.js')).printError(error);
  process.exitCode = 1;
}
