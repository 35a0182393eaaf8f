// Stands in for `docker` and `podman`. It logs each call, and has bubblewrap play the container that `run` describes:
// with no network, with only the mounts that are asked for, and with this machine's /usr and Node as the image.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { dirname } from 'node:path';

const args = process.argv.slice(2);
appendFileSync(process.env.CLIENT_LOG, `${JSON.stringify(args)}\n`);
if (args[0] !== 'run') process.exit(0);

const after = (flag) => args.filter((_arg, at) => args[at - 1] === flag);
const mounts = after('--mount').flatMap((mount) => {
  const fields = Object.fromEntries(mount.split(',').map((field) => field.split('=')));
  if (fields.type === 'tmpfs') return ['--tmpfs', fields.target];
  return ['readonly' in fields ? '--ro-bind' : '--bind', fields.source, fields.target];
});
const image = [
  ...['/usr', '/bin', '/lib', '/lib64', '/etc'].flatMap((path) => ['--ro-bind-try', path, path]),
  ...['--ro-bind', dirname(dirname(process.execPath)), '/image', '--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
];
const [entrypoint, , ...rest] = args.slice(args.indexOf('--entrypoint') + 1);
const passed = Object.fromEntries(after('--env').map((name) => [name, process.env[name]]));
spawn('bwrap', ['--unshare-all', ...image, ...mounts, '--chdir', ...after('--workdir'), entrypoint, ...rest], {
  env: { PATH: '/image/bin:/usr/bin:/bin', FROM_IMAGE: 'image', ...passed },
  stdio: 'inherit',
}).on('exit', (code) => process.exit(code ?? 137));
