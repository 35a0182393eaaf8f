import { declareProgram } from './program/index.js';

const program = declareProgram();

// It is no error when a reader such as `head` closes the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  if (process.platform === 'win32')
    program.error('storyrun runs on Linux and macOS. On Windows, install it inside WSL.');
  await program.parseAsync();
} catch (error) {
  const [{ printError }, { explainIfScheduled }] = await Promise.all([
    import('../platform/terminal/output.js'),
    import('../schedules/upcoming.js'),
  ]);
  printError(await explainIfScheduled(error).catch(() => error));
  process.exitCode = 1;
}
