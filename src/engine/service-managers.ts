// How systemd and launchd are asked to run the keeper. Stopping the service ends the keeper alone, never a job.
import { homedir } from 'node:os';
import { join } from 'node:path';

interface Service {
  /** Tells one home's service from another's. */
  id: string;
  command: [program: string, ...args: string[]];
  log: string;
}

export interface ManagerCall {
  command: [program: string, ...args: string[]];
  mayFail?: boolean;
  /** For how long a failure is tried again. */
  patienceMs?: number;
}

export interface ServiceDefinition {
  file: string;
  text: string;
  start: ManagerCall[];
  stop: ManagerCall[];
  /** What the person should know once it is installed. */
  note: string;
}

const systemdText = (text: string): string => text.replaceAll('%', '%%');
const systemdWord = (word: string): string => systemdText(JSON.stringify(word));

export function systemdService(
  { id, command: [program, ...args], log }: Service,
  env: NodeJS.ProcessEnv,
): ServiceDefinition {
  const unit = `storyrun-${id}.service`;
  const systemctl = (...words: string[]): ManagerCall => ({ command: ['systemctl', '--user', ...words] });
  // systemd expands variables in arguments, but not in the program's path.
  const words = [program, ...args.map((arg) => arg.split('$').join('$$'))];
  return {
    file: join(env.XDG_CONFIG_HOME || join(env.HOME || homedir(), '.config'), 'systemd', 'user', unit),
    text: `[Unit]
Description=storyrun engine

[Service]
ExecStart=${words.map(systemdWord).join(' ')}
StandardOutput=append:${systemdText(log)}
Restart=on-failure
RestartSec=2
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`,
    start: [systemctl('daemon-reload'), systemctl('enable', unit), systemctl('restart', unit)],
    stop: [{ ...systemctl('disable', '--now', unit), mayFail: true }],
    note: 'To start it at boot, before you log in, run `loginctl enable-linger`.',
  };
}

const plistString = (text: string): string =>
  `<string>${text.replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`)}</string>`;

export function launchdService({ id, command, log }: Service, env: NodeJS.ProcessEnv): ServiceDefinition {
  const label = `storyrun.engine.${id}`;
  const domain = `gui/${process.getuid!()}`;
  const file = join(env.HOME || homedir(), 'Library', 'LaunchAgents', `${label}.plist`);
  const unload: ManagerCall = { command: ['launchctl', 'bootout', `${domain}/${label}`], mayFail: true };
  return {
    file,
    text: `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${plistString(label)}
  <key>ProgramArguments</key><array>${command.map(plistString).join('')}</array>
  <key>StandardOutPath</key>${plistString(log)}
  <key>StandardErrorPath</key>${plistString(log)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`,
    // `bootout` returns before the old keeper is gone, which may take 20 seconds, and until then `bootstrap` fails.
    start: [unload, { command: ['launchctl', 'bootstrap', domain, file], patienceMs: 30_000 }],
    stop: [unload],
    note: 'After a reboot, it starts when you log in.',
  };
}
