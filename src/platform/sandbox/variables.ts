type Variables = Record<string, string>;

/** Files of certificates, which a sandbox has to show too. */
export const CERTIFICATES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'PIP_CERT',
];
/** Each names the folder of a toolchain. */
export const TOOLCHAIN_ROOTS = ['JAVA_HOME', 'GOROOT', 'RUSTUP_HOME', 'PYENV_ROOT', 'RBENV_ROOT'];

const EVERYWHERE = ['USER', 'LOGNAME', 'LANG', 'LANGUAGE', 'LC_*', 'TZ', 'TERM', 'NO_COLOR', 'CI'];
const FOR_GIT = ['GIT_AUTHOR_*', 'GIT_COMMITTER_*', 'GIT_TERMINAL_PROMPT'];
const FOR_THIS_MACHINE = ['PATH', 'SHELL', 'LD_LIBRARY_PATH', 'STORYRUN_BROWSER', ...CERTIFICATES, ...TOOLCHAIN_ROOTS];

/** In these names, `*` stands for any text. */
export function matchesVariable(names: string[]): (name: string) => boolean {
  const pattern = new RegExp(`^(${names.map((name) => name.replaceAll('*', '.*')).join('|')})$`);
  return (name) => pattern.test(name);
}

/** Keeps the variables that are named, and those that the engine or a driver has set on top of the `shell`'s. */
export function passedVariables(env: Variables, shell: Variables, named: string[], inImage: boolean): Variables {
  const names = [...EVERYWHERE, ...FOR_GIT, ...(inImage ? [] : FOR_THIS_MACHINE), ...named];
  const isNamed = matchesVariable(names);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => isNamed(name) || value !== shell[name]));
}

/** In a container, the image's PATH takes the place of the shell's, behind or before whatever was added to it. */
export function pathInImage(path: string | undefined, shellPath: string, imagePath: string): string {
  if (path === undefined) return imagePath;
  return shellPath && path.includes(shellPath) ? path.replace(shellPath, () => imagePath) : `${path}:${imagePath}`;
}

/** The sandbox's own loopback is not the machine's, so what a job serves there is reached directly. */
export function proxyVariables(port: number, env: Variables): Variables {
  const proxy = `http://127.0.0.1:${port}`;
  const usual = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: 'localhost,127.0.0.1,::1,0.0.0.0' };
  // Maven, Gradle and Yarn 2 ignore the usual variables.
  const java = ['http', 'https']
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
    .join(' ');
  return {
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toLowerCase(), value])),
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} ${java} -Daether.connector.http.useSystemProperties=true`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ''} ${java}`.trim(),
    YARN_HTTP_PROXY: proxy,
    YARN_HTTPS_PROXY: proxy,
  };
}

/** Java takes its home from the user's account and ignores HOME, so Maven and Gradle would write where a sandbox lets nothing. */
export function withHomeForJava(env: Partial<Variables>): Partial<Variables> {
  const { HOME, MAVEN_OPTS = '' } = env;
  if (!HOME) return env;
  // Maven's script splits its options at spaces, whatever the quotes.
  const maven = /\s/.test(HOME) ? MAVEN_OPTS : `-Duser.home=${HOME} ${MAVEN_OPTS}`.trim();
  return { GRADLE_USER_HOME: `${HOME}/.gradle`, ...env, MAVEN_OPTS: maven };
}
