// Checks requests and answers against GitHub's own description of its REST API. The package that holds it unpacks to
// 400 MB, so it is no dependency: the one file is kept in the cache. Run as a program, this only sees that it is there.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';

const VERSION = '24.0.0';
const FILE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'storyrun', `github-api-${VERSION}.json`);

if (!existsSync(FILE)) {
  mkdirSync(dirname(FILE), { recursive: true });
  const folder = mkdtempSync(`${FILE}-`);
  const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', '--no-save'];
  execFileSync('npm', ['install', ...flags, `@octokit/openapi@${VERSION}`], { stdio: ['ignore', 2, 2] });
  renameSync(join(folder, 'node_modules/@octokit/openapi/generated/api.github.com.json'), FILE);
  rmSync(folder, { recursive: true });
}

const { paths, components } = JSON.parse(readFileSync(FILE, 'utf8'));
const resolved = (value) =>
  value?.$ref ? resolved(components[value.$ref.split('/')[2]][value.$ref.split('/')[3]]) : value;

/** OpenAPI 3.0 allows `nullable` beside any schema, and JSON Schema has it nowhere. */
function asJsonSchema(schema) {
  if (Array.isArray(schema)) return schema.map(asJsonSchema);
  if (!schema || typeof schema !== 'object') return schema;
  const { nullable, example, ...rest } = resolved(schema);
  const plain = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, asJsonSchema(value)]));
  return nullable === true ? { anyOf: [{ type: 'null' }, plain] } : plain;
}

const options = { strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } };
const [ajv, validators] = [new Ajv(options), new Map()];

function faultsIn(what, schema, value) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(asJsonSchema(schema)));
  const validate = validators.get(schema);
  return validate(value) ? [] : [`${what}: ${ajv.errorsText(validate.errors)}`];
}

/** The smallest value that fits one of the description's schemas. A fixture adds what its test is about. */
export function least(name) {
  const of = (given, isWhole) => {
    const schema = resolved(given);
    const choice = schema.allOf ?? schema.anyOf ?? schema.oneOf;
    if (schema.nullable && isWhole !== true) return null;
    if (schema.enum) return schema.enum[0];
    if (schema.properties)
      return Object.fromEntries((schema.required ?? []).map((key) => [key, of(schema.properties[key] ?? {})]));
    if (choice) return of(choice[0]);
    return { string: 'x', integer: 1, number: 1, boolean: false, array: [] }[schema.type] ?? {};
  };
  return of(components.schemas[name], true);
}

const ROUTES = Object.keys(paths)
  .filter((path) => path.startsWith('/repos/'))
  .map((path) => [
    new RegExp(`^${path.replace(/\{(\w+_(id|number))\}/g, '\\d+').replace(/\{.+?\}/g, '[^/]+')}$`),
    path,
  ]);

const jsonOf = (part) => resolved(part)?.content?.['application/json']?.schema;
const namesIn = (schema) => [
  ...Object.keys(resolved(schema).properties ?? {}),
  ...(resolved(schema).oneOf ?? []).flatMap(namesIn),
];

/** Returns what GitHub's description does not allow in a request, and in a successful answer to it. */
export function faultsOf({ method, url, body }, [status, answer] = []) {
  const name = `${method} ${url.pathname}`;
  const operation = paths[ROUTES.find(([pattern]) => pattern.test(url.pathname))?.[1]]?.[method.toLowerCase()];
  if (!operation) return [`${name} is not in the API`];
  const faults = [];
  for (const [key, text] of url.searchParams) {
    const { schema } = operation.parameters.map(resolved).find((one) => one.in === 'query' && one.name === key) ?? {};
    if (schema) faults.push(...faultsIn(`${name}?${key}`, schema, schema.type === 'integer' ? Number(text) : text));
    else faults.push(`${name} takes no parameter ${key}`);
  }
  const taken = jsonOf(operation.requestBody);
  if (taken) faults.push(...faultsIn(name, taken, body));
  for (const key of Object.keys(body ?? {}))
    if (!taken || !namesIn(taken).includes(key)) faults.push(`${name} takes no field ${key}`);
  if (!status || status >= 400) return faults;
  if (!operation.responses[status]) return [...faults, `${name} never answers ${status}`];
  const given = jsonOf(operation.responses[status]);
  return given ? [...faults, ...faultsIn(`The answer to ${name}`, given, answer)] : faults;
}
