import { Argument, type Command } from 'commander';
import { examples, lazy } from './lazy.js';

/** The flag sets the variable, which every command that starts the engine reads. */
const withMetrics = (command: Command): Command =>
  command
    .option('--metrics <[ip:]port>', "serve the worker's metrics for Prometheus, on 127.0.0.1 unless an IP is given")
    .on('option:metrics', (address: string) => (process.env.STORYRUN_METRICS = address));

export function engineCommands(program: Command): void {
  withMetrics(program.command('up'))
    .description('start the engine (a Temporal server and a worker) in the background; other commands do so as needed')
    .option('--json', 'print {address, ui_url, server_pid, worker_pid}')
    .addHelpText('after', examples('storyrun up', 'TEMPORAL_ADDRESS=temporal.internal:7233 storyrun up --json'))
    .action(lazy(() => import('../commands/up.js')));

  program
    .command('down')
    .description('stop the engine; running jobs go on, and are taken up when it is next started')
    .action(lazy(() => import('../commands/down.js')));

  withMetrics(program.command('worker'))
    .description('run the worker in the foreground, in place of the one in the background')
    .addHelpText(
      'after',
      examples('storyrun worker', 'storyrun worker --metrics 9464', 'STORYRUN_DEBUG=1 storyrun worker'),
    )
    .action(lazy(() => import('../commands/worker.js')));

  program
    .command('service')
    .description('start the engine at login, so that a paused run wakes by itself after a reboot')
    .addArgument(
      new Argument('<action>', 'add or remove a systemd user unit or a launchd agent').choices([
        'install',
        'uninstall',
      ]),
    )
    .addHelpText('after', examples('storyrun service install', 'storyrun service uninstall'))
    .action(lazy(() => import('../commands/service.js')));
}
