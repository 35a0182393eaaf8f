// How a server's definition reaches the launcher. It holds secrets, so it travels in a variable and never on a command
// line or in a file.
import type { McpServer } from '../../project/config/mcp.js';

/** What a server gets of the job's environment, beside its own `env`. */
export const BASE_VARIABLES = [
  ...['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'TMPDIR', 'LANG', 'LC_ALL', 'TZ', 'LD_LIBRARY_PATH'],
  ...['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]),
  ...['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'SSL_CERT_DIR', 'REQUESTS_CA_BUNDLE'],
];

const eachText =
  (change: (text: string) => string) =>
  (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? change(value) : value;

/** Some agents expand `$NAME` in a server's variables, so texts are escaped. The mask knows a secret in this form too. */
export const encodeServer = (server: McpServer): string => JSON.stringify(server, eachText(encodeURIComponent));

export const decodeServer = (text: string): McpServer => JSON.parse(text, eachText(decodeURIComponent)) as McpServer;
