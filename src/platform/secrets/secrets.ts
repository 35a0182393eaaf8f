// A job's supervisor loads this, so it imports nothing.

export interface Secret {
  name: string;
  value: string;
}

/** The config keys that decide what counts as a secret. */
export interface SecretSettings {
  secrets?: string[];
  not_secrets?: string[];
  notify?: { webhook?: string };
}

type Variables = Record<string, string | undefined>;

const SECRET_NAME =
  /(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)(_|\d|$)|(^|_)(KEYS?|PASS|PWD|PAT|AUTH|AUTHORIZATION|COOKIE|WEBHOOK|DSN)(_|\d|$)/i;
const ABOUT_A_SECRET =
  /^(PWD|GIT_CONFIG_KEY_\d+|npm_package_.*)$|(^|_)(PUBLIC|PUBLISHABLE)_|_(FILE|PATH|DIR|SOCK|NAME|USER(NAME)?|TYPE|METHOD|MODE|HOST|DOMAIN|ENDPOINT|HELPER|COMMAND|TTL)$/i;
const KNOWN_TOKEN =
  /^(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|npm_|AKIA|AIza)[\w-]{16,}$|-----BEGIN [A-Z ]*PRIVATE KEY/;
const PASSWORD_IN_URL = /\b[a-z][\w+.-]{0,30}:\/\/[^\s:/@]*:([^\s/]+)@/gi;
const CREDENTIAL_IN_HEADER = /\b(?:Bearer|Basic) +([\w.~+/=-]{16,})/g;
const SHORTEST = 8;
const SHORTEST_NAMED = 4;

/** Masking `postgres`, a number or a path would hide nothing, and garble what the engine and the agents read. */
function isOrdinary(value: string, env: Variables): boolean {
  if (value.length < SHORTEST || /^([a-z]{1,11}|[\d.]{1,13})$/.test(value)) return true;
  if (/^(~|\.{0,2})(\/[\w.@ -]{1,24})+\/?$/.test(value) && /^[~.]|^\/([a-z]+|Users|Volumes|Library)\//.test(value))
    return true;
  return [env.HOME, env.PWD, env.USER].some((place) => place?.includes(value));
}

/**
 * Finds the secret fields of a JSON value, such as a service account's key, since a program may print just one of them.
 */
function fieldsOf(value: string): string[] {
  try {
    const fields = Object.entries(value.startsWith('{') ? (JSON.parse(value) as object) : {});
    return fields.flatMap(([key, field]) =>
      typeof field === 'string' && !/_ur[il]$/.test(key) && SECRET_NAME.test(key) ? field.trim() : [],
    );
  } catch {
    return [];
  }
}

const captured = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, part = '']) => part);

/** docs/security.md has the rules in words. */
export function secretsIn(env: Variables, { secrets = [], not_secrets = [], notify }: SecretSettings = {}): Secret[] {
  const webhook = notify?.webhook ?? '';
  const named = [...secrets, ...captured(webhook, /\$\{(\w+)\}/g)];
  const found = Object.entries(env).flatMap(([name, written = '']) => {
    if (not_secrets.includes(name)) return [];
    const value = written.trim().replace(/^(["'])(.*)\1$/s, '$2');
    // A plain URL, such as AUTH_URL, is not a secret, unless knowing it grants access, as with a webhook.
    const isAddress = /^https?:\/\/[^@?]*$/.test(value) && !/WEBHOOK|SECRET|TOKEN$/i.test(name);
    const looksSecret = KNOWN_TOKEN.test(value) || (SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name) && !isAddress);
    const parts = [...captured(value, PASSWORD_IN_URL), ...captured(value, CREDENTIAL_IN_HEADER), ...fieldsOf(value)];
    const isWhole = named.includes(name) ? value.length >= SHORTEST_NAMED : looksSecret && !isOrdinary(value, env);
    return [...(isWhole ? [value] : []), ...parts.filter((part) => !isOrdinary(part, env))].map((value) => ({
      name,
      value,
    }));
  });
  return /^https?:/.test(webhook) ? [...found, { name: 'notify.webhook', value: webhook }] : found;
}

/** The variables of a `.env` file, as far as each is on one line. */
export function variablesOf(text: string): Record<string, string> {
  const lines = text.matchAll(/^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*'|\S*)/gm);
  return Object.fromEntries([...lines].map(([, name = '', value = '']) => [name, value]));
}
