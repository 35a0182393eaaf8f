// What a project may need opened to work in the sandbox, and the search for the least of it.
import { stringify } from 'yaml';
import { longFormOf, type WithSandbox } from './settings.js';

/** One entry for a list of the `sandbox` settings. */
export interface Opening {
  key: 'allowed_hosts' | 'readable_paths' | 'variables';
  value: string;
}

/** What the machine has that the sandbox keeps from a job. */
export interface Withheld {
  variables: string[];
  /** The ports that this machine's servers listen on. */
  ports: number[];
  /** How the config would name a path, if that exists and may be opened. */
  nameOf(path: string): string | undefined;
}

export interface Attempt {
  passed: boolean;
  output: string;
}

/** Where tools keep their registries and logins, and where local databases keep their sockets. */
const USUAL_PATHS = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.config/pnpm', '.bunfig.toml', '.netrc', '.gitconfig', '.config/git'],
  ...['.pip', '.config/pip', '.config/uv', '.config/pypoetry', '.condarc', '.bundle/config', '.gemrc', '.pgpass'],
  ...['.cargo/config.toml', '.cargo/credentials.toml', '.config/go', '.m2/settings.xml', '.gradle/gradle.properties'],
]
  .map((path) => `~/${path}`)
  .concat('/var/run/postgresql', '/var/run/mysqld');
/** MySQL, PostgreSQL, RabbitMQ, Redis, Kafka, Elasticsearch, memcached and MongoDB. */
const USUAL_PORTS = [3306, 5432, 5672, 6379, 9092, 9200, 11211, 27017];
const MOST_ROUNDS = 5;

const openings = (key: Opening['key'], values: string[]): Opening[] =>
  [...new Set(values)].map((value) => ({ key, value }));

function openingsOf(variables: string[], ports: number[], paths: string[], { nameOf }: Withheld): Opening[] {
  return [
    ...openings(
      'allowed_hosts',
      ports.map((port) => `localhost:${port}`),
    ),
    ...openings(
      'readable_paths',
      paths.flatMap((path) => nameOf(path) ?? []),
    ),
    ...openings('variables', variables),
  ];
}

/** What the output of a failed command points to. */
export function namedIn(output: string, withheld: Withheld): Opening[] {
  const words = new Set(output.match(/\w+/g));
  const refused = [...output.matchAll(/sandbox made no connection to (\S+:\d+): (?!Temporal)/g)].map(
    ([, host = '']) => host,
  );
  const paths = output.match(/(?<![\w:/.])~?\/[\w.@+/-]*\w/g) ?? [];
  const variables = withheld.variables.filter((name) => words.has(name));
  const ports = withheld.ports.filter((port) => words.has(String(port)));
  return [...openings('allowed_hosts', refused), ...openingsOf(variables, ports, paths, withheld)];
}

const usualIn = (withheld: Withheld): Opening[] =>
  openingsOf(
    withheld.variables,
    withheld.ports.filter((port) => USUAL_PORTS.includes(port)),
    USUAL_PATHS,
    withheld,
  );

/** The fewest of `enough` that pass beside `kept`, which alone is known to fail. Halving keeps the attempts few. */
async function fewest(
  kept: Opening[],
  enough: Opening[],
  passes: (opened: Opening[]) => Promise<boolean>,
): Promise<Opening[]> {
  if (enough.length <= 1) return enough;
  const [first, second] = [enough.slice(0, enough.length >> 1), enough.slice(enough.length >> 1)];
  if (await passes([...kept, ...first])) return fewest(kept, first, passes);
  const ofSecond = await fewest([...kept, ...first], second, passes);
  if (await passes([...kept, ...ofSecond])) return ofSecond;
  return [...(await fewest([...kept, ...ofSecond], first, passes)), ...ofSecond];
}

/**
 * Opens what each failure points to, or else what projects usually need, until an attempt passes. Then closes again
 * whatever it can do without. Gives nothing if no attempt passes.
 */
export async function findOpenings(
  firstOutput: string,
  withheld: Withheld,
  attempt: (opened: Opening[]) => Promise<Attempt>,
): Promise<Opening[] | undefined> {
  const opened: Opening[] = [];
  const isNew = ({ key, value }: Opening): boolean => !opened.some((one) => one.key === key && one.value === value);
  for (let round = 0, output = firstOutput; round < MOST_ROUNDS; round++) {
    const named = namedIn(output, withheld).filter(isNew);
    const more = named.length > 0 ? named : usualIn(withheld).filter(isNew);
    if (more.length === 0) return undefined;
    opened.push(...more);
    const result = await attempt(opened);
    if (result.passed) return fewest([], opened, async (some) => (await attempt(some)).passed);
    output = result.output;
  }
  return undefined;
}

export function withOpenings(sandbox: WithSandbox['sandbox'], opened: Opening[]): WithSandbox['sandbox'] {
  const settings = longFormOf(sandbox);
  const list = (name: Opening['key']): string[] => [
    ...settings[name],
    ...opened.filter(({ key }) => key === name).map(({ value }) => value),
  ];
  return {
    ...settings,
    allowed_hosts: list('allowed_hosts'),
    readable_paths: list('readable_paths'),
    variables: list('variables'),
  };
}

export function describeOpening({ key, value }: Opening): string {
  if (key === 'variables') return `the variable ${value}`;
  return key === 'allowed_hosts' ? `a connection to ${value}` : value;
}

/** The whole `sandbox` key, less what is the default. */
export function sandboxYaml(sandbox: WithSandbox['sandbox']): string {
  const usual: Record<string, unknown> = longFormOf('auto');
  const own = Object.entries(longFormOf(sandbox)).filter(([key, value]) => String(value) !== String(usual[key]));
  return stringify({ sandbox: Object.fromEntries(own) }, { singleQuote: true }).trim();
}
