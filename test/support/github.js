// The part of GitHub's API that storyrun uses, on loopback, for the repository acme/shop. Each request and each answer is
// checked against GitHub's own description, and `stop` throws if one did not fit.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { faultsOf, least } from './github-description.js';

const SHAPES = {};
const shaped = (name, values) => ({ ...(SHAPES[name] ??= least(name)), ...values });
const user = (login) => shaped('simple-user', { login });
const repo = (login) => shaped('repository', { owner: user(login) });
const now = () => new Date().toISOString();

/**
 * A test pushes to `hub.faults` how to treat the next request that matches `on`, such as "POST /issues": `answer` is a
 * status, `drop` to cut the connection, or `hang` never to answer, with `headers` and a `message`. `after` carries the
 * request out first.
 */
export async function fakeGitHub() {
  const hub = {
    url: '',
    token: 'dummy-token',
    pageSize: 2,
    issues: [],
    pulls: [],
    /** By the number of an issue or a pull request. */
    comments: {},
    reviews: {},
    lineComments: {},
    events: {},
    /** By commit. */
    statuses: {},
    checkRuns: {},
    /** Where each job's log is, by the job's id. */
    logs: {},
    permissions: { owner: 'admin', reviewer: 'write', stranger: 'read' },
    tipOf: (_branch) => 'a'.repeat(40),
    requests: [],
    /** How many requests counted against the hourly limit. */
    counted: 0,
    faults: [],
    mayLabel: true,
    mayPushToFork: true,
  };
  const misfits = [];
  let ids = 100;
  const listAt = (lists, key) => (lists[key] ??= []);
  const named = (labels) => labels.map((name) => shaped('label', { name, description: '' }));
  const invalid = (message) => [422, { message: 'Validation Failed', errors: [{ message }] }];
  const NOT_FOUND = [404, { message: 'Not Found' }];

  function add(values) {
    const number = hub.issues.length + 1;
    const [url, html_url] = [`${hub.url}/repos/acme/shop/issues/${number}`, `${hub.url}/acme/shop/issues/${number}`];
    const pull_request = values.pull_request && { url, html_url, diff_url: url, patch_url: url };
    const usual = { number, url, html_url, title: 'Other', body: null, state: 'open', labels: [], user: user('owner') };
    hub.issues.push(shaped('issue', { ...usual, ...values, pull_request }));
    return hub.issues.at(-1);
  }

  function addPull({ head, base, ...values }) {
    const [[owner, ref], number] = [head.split(':'), hub.pulls.length + 1];
    const side = (login, name) => ({
      label: `${login}:${name}`,
      ref: name,
      sha: hub.tipOf(name),
      user: user(login),
      repo: repo(login),
    });
    const html_url = `${hub.url}/acme/shop/pull/${number}`;
    const usual = {
      number,
      html_url,
      state: 'open',
      updated_at: now(),
      head: side(owner, ref),
      base: side('acme', base),
    };
    hub.pulls.push(shaped('pull-request', { ...usual, ...values }));
    return hub.pulls.at(-1);
  }

  function write(lists, shape, number, login, values) {
    const id = ++ids;
    const html_url = `${hub.url}/acme/shop/pull/${number}#${id}`;
    if (hub.pulls[number - 1]) hub.pulls[number - 1].updated_at = now();
    listAt(lists, number).push(shaped(shape, { id, html_url, user: user(login), ...values }));
    return lists[number].at(-1);
  }
  const comment = (number, login, body) =>
    write(hub.comments, 'issue-comment', number, login, { body, created_at: now() });

  /** Returns the review's comments on lines. */
  function review(number, login, state, body, lines = []) {
    const { id } = write(hub.reviews, 'pull-request-review', number, login, { state, body, submitted_at: now() });
    const usual = { pull_request_review_id: id, created_at: now(), path: 'src/slug.js', line: 2 };
    return lines.map((line) =>
      write(hub.lineComments, 'pull-request-review-comment', number, login, { ...usual, ...line }),
    );
  }

  function check(commit, name, conclusion, values = {}) {
    const output = { ...least('check-run').output, title: `${name} is ${conclusion}` };
    const run = {
      id: ++ids,
      name,
      conclusion,
      output,
      completed_at: conclusion && now(),
      html_url: `${hub.url}/runs/${ids}`,
    };
    const app = least('integration');
    listAt(hub.checkRuns, commit).push(shaped('check-run', { ...run, ...values, app: { ...app, slug: values.slug } }));
    return ids;
  }

  function paged(url, found, wrap = (items) => items) {
    const [page, next] = [Number(url.searchParams.get('page') ?? 1), new URL(url)];
    next.searchParams.set('page', String(page + 1));
    const more = found.length > page * hub.pageSize ? { link: `<${next}>; rel="next"` } : {};
    return [200, wrap(found.slice((page - 1) * hub.pageSize, page * hub.pageSize)), more];
  }

  const hasState =
    ({ state = 'open' }) =>
    (one) =>
      [one.state, 'all'].includes(state);
  const current = (pull) => {
    if (pull.state === 'open') pull.head.sha = hub.tipOf(pull.head.ref) || pull.head.sha;
    return pull;
  };
  const isTooLong = ({ body, title }) => body?.length > 65_536 || title?.length > 256;
  const onIssue =
    (act) =>
    ({ key, body }) => {
      const issue = hub.issues[key - 1];
      return issue?.deleted ? [410, { message: 'This issue was deleted' }] : issue ? act(issue, body) : NOT_FOUND;
    };

  /** `*` stands for a number, a commit or a login, and the first is given as `key`. */
  const ROUTES = {
    'GET /issues': ({ url, query }) =>
      paged(
        url,
        hub.issues
          .filter((issue) => !issue.deleted && hasState(query)(issue))
          .filter((issue) => !query.labels || issue.labels.some(({ name }) => name === query.labels)),
      ),
    'POST /issues': ({ body }) => [201, add({ ...body, labels: hub.mayLabel ? named(body.labels) : [] })],
    'GET /issues/*': onIssue((issue) => [200, issue]),
    'PATCH /issues/*': onIssue((issue, body) => [200, Object.assign(issue, body)]),
    'POST /issues/*/labels': ({ key, body }) =>
      hub.mayLabel
        ? [200, ((hub.issues[key - 1] ?? hub.pulls[key - 1]).labels = named(body.labels))]
        : [403, { message: 'Must have push access' }],
    'GET /issues/*/events': ({ url, key }) => paged(url, listAt(hub.events, key)),
    'GET /issues/*/comments': ({ url, key }) => paged(url, listAt(hub.comments, key)),
    'POST /issues/*/comments': ({ key, body }) => [201, comment(key, 'owner', body.body)],
    'GET /pulls': ({ url, query }) =>
      paged(
        url,
        hub.pulls.filter(hasState(query)).filter(({ head }) => (query.head ?? head.label) === head.label),
        (pulls) => pulls.map(current),
      ),
    'POST /pulls'({ body }) {
      if (isTooLong(body)) return invalid('It is too long');
      if (!body.head.startsWith('acme:') && !hub.mayPushToFork && body.maintainer_can_modify !== false)
        return invalid("fork_collab Fork collab can't be granted by someone without permission");
      if (!hub.tipOf(body.base) || !hub.tipOf(body.head.replace(/^\w+:/, ''))) return invalid('A branch is invalid');
      if (
        hub.pulls.some(
          ({ state, head, base }) => state === 'open' && head.label === body.head && base.ref === body.base,
        )
      )
        return invalid(`A pull request already exists for ${body.head}.`);
      return [201, addPull({ maintainer_can_modify: true, ...body })];
    },
    'GET /pulls/*': ({ key }) => [200, current(hub.pulls[key - 1])],
    'PATCH /pulls/*'({ key, body: { base, ...values } }) {
      if (isTooLong(values) || (base && !hub.tipOf(base))) return invalid('It is invalid');
      const pull = Object.assign(hub.pulls[key - 1], values, { updated_at: now() });
      pull.base.ref = base ?? pull.base.ref;
      return [200, pull];
    },
    'POST /pulls/*/requested_reviewers'({ key, body: { reviewers = [], team_reviewers = [] } }) {
      if (reviewers.includes('owner')) return invalid('Review cannot be requested from pull request author.');
      const pull = hub.pulls[key - 1];
      pull.asked = [...(pull.asked ?? []), ...reviewers, ...team_reviewers.map((team) => `team ${team}`)];
      return [201, pull];
    },
    'GET /pulls/*/reviews': ({ url, key }) => paged(url, listAt(hub.reviews, key)),
    'GET /pulls/*/comments': ({ url, key }) => paged(url, listAt(hub.lineComments, key)),
    'POST /pulls/*/comments/*/replies'({ url, key, body }) {
      const in_reply_to_id = Number(url.pathname.split('/').at(-2));
      if (!listAt(hub.lineComments, key).some(({ id }) => id === in_reply_to_id)) return NOT_FOUND;
      return [201, review(key, 'owner', 'COMMENTED', '', [{ ...body, in_reply_to_id }])[0]];
    },
    'GET /commits/*/status': ({ url, key }) =>
      paged(url, listAt(hub.statuses, key), (statuses) => shaped('combined-commit-status', { statuses })),
    'POST /statuses/*'({ key, body }) {
      listAt(hub.statuses, key).push(shaped('simple-commit-status', { ...body, updated_at: now() }));
      return [201, shaped('status', body)];
    },
    'GET /commits/*/check-runs': ({ url, key }) =>
      paged(url, listAt(hub.checkRuns, key), (check_runs) => ({ total_count: hub.checkRuns[key].length, check_runs })),
    'GET /actions/jobs/*/logs': ({ key }) =>
      hub.logs[key] ? [302, undefined, { location: hub.logs[key] }] : NOT_FOUND,
    'GET /collaborators/*/permission': ({ key }) =>
      hub.permissions[key]
        ? [200, shaped('repository-collaborator-permission', { permission: hub.permissions[key] })]
        : NOT_FOUND,
    'POST /graphql': ({ body }) => [
      200,
      { data: { repository: { issue: { lastEditedAt: hub.issues[body.variables.number - 1].lastEditedAt ?? null } } } },
    ],
  };

  function act(route, request) {
    const query = Object.fromEntries(request.url.searchParams);
    for (const [pattern, handle] of Object.entries(ROUTES)) {
      const match = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(route);
      if (!match) continue;
      const answer = handle({ ...request, query, key: match[1] });
      // GraphQL has a description of its own.
      if (route !== 'POST /graphql') misfits.push(...faultsOf(request, JSON.parse(JSON.stringify(answer))));
      return answer;
    }
    misfits.push(`The stand-in has no ${route}`);
    return NOT_FOUND;
  }

  const server = createServer(async (incoming, response) => {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, hub.url);
    const route = `${method} ${url.pathname.replace('/repos/acme/shop', '')}`;
    const request = { method, url, body: method === 'GET' ? undefined : await json(incoming) };
    // An ETag depends on the body alone, so a page that has gained a successor may be answered with 304.
    function send([status, value, more]) {
      const text = JSON.stringify(value) ?? '';
      const isTagged = method === 'GET' && status === 200 && hub.pageSize === 100;
      const etag = isTagged && `W/"${createHash('sha1').update(text).digest('hex')}"`;
      if (etag && headers['if-none-match'] === etag) return response.writeHead(304, { etag }).end();
      hub.counted++;
      response.writeHead(status, { ...more, ...(etag && { etag }) }).end(text);
    }
    hub.requests.push(route);
    if (headers.authorization !== `Bearer ${hub.token}`) return send([401, { message: 'Bad credentials' }]);
    const at = hub.faults.findIndex(({ on }) => on === route);
    if (at < 0) return send(act(route, request));
    const [fault] = hub.faults.splice(at, 1);
    if (fault.after) act(route, request);
    if (fault.answer === 'drop') incoming.socket.destroy();
    else if (fault.answer !== 'hang') send([fault.answer, { message: fault.message }, fault.headers]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  hub.url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(hub, {
    ...{ add, addPull, comment, review, check, user, named },
    event: (number, shape, login, values) =>
      listAt(hub.events, number).push(shaped(shape, { actor: user(login), created_at: now(), ...values })),
    writes: () => hub.requests.filter((route) => !route.startsWith('GET')),
    stop() {
      server.close().closeAllConnections();
      if (misfits.length > 0) throw new Error(`Not as GitHub describes it:\n${[...new Set(misfits)].join('\n')}`);
    },
  });
}
