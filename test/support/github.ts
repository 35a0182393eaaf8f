// The part of GitHub's REST API that storyrun uses, on loopback, for the repository acme/shop.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** How to treat the next request that matches `on`, such as "POST /issues". `after` carries it out first. */
export interface Fault {
  on: string;
  after?: boolean;
  /** A status, `drop` to cut the connection, or `hang` never to answer. */
  answer: number | 'drop' | 'hang';
  headers?: Record<string, string>;
  message?: string;
}

const PAGE = 2;

export async function fakeGitHub() {
  const hub = {
    url: '',
    issues: [],
    pulls: [],
    tipOf: (_branch) => 'a'.repeat(40),
    requests: [] as string[],
    faults: [] as Fault[],
    mayLabel: true,
    mayPushToFork: true,
  };
  const add = (values) => {
    const number = hub.issues.length + 1;
    const [url, html_url] = [`${hub.url}/repos/acme/shop/issues/${number}`, `${hub.url}/acme/shop/issues/${number}`];
    hub.issues.push({ number, url, html_url, title: 'Other', body: null, state: 'open', labels: [], ...values });
    return hub.issues.at(-1);
  };
  const named = (labels) => labels.map((name) => ({ name }));

  function list(url) {
    const { state = 'open', labels, page = 1 } = Object.fromEntries(url.searchParams);
    const found = hub.issues
      .filter((issue) => !issue.deleted && [issue.state, 'all'].includes(state))
      .filter((issue) => !labels || issue.labels.some(({ name }) => name === labels));
    url.searchParams.set('page', String(Number(page) + 1));
    const more = found.length > page * PAGE ? { link: `<${url}>; rel="next"` } : {};
    return [200, found.slice((page - 1) * PAGE, page * PAGE), more];
  }

  /** `hub.tipOf` says which branches there are. */
  function actOnPulls(route, url, body) {
    const invalid = (message) => [422, { message: 'Validation Failed', errors: [{ message }] }];
    for (const { state, head } of hub.pulls) if (state === 'open') head.sha = hub.tipOf(head.ref);
    const { state = 'open', head } = Object.fromEntries(url.searchParams);
    const from = (label) => hub.pulls.filter((pull) => pull.head.label === label);
    if (route === 'GET /pulls') return [200, from(head).filter((pull) => [pull.state, 'all'].includes(state))];
    if (body.body?.length > 65_536 || body.title?.length > 256) return invalid('It is too long');
    if (body.base && !hub.tipOf(body.base)) return invalid('base is invalid');
    const values = { ...body, ...(body.base && { base: { ref: body.base } }) };
    if (route !== 'POST /pulls') return [200, Object.assign(hub.pulls[Number(/\d+/.exec(route)) - 1], values)];
    const [ref, number] = [body.head.replace(/^\w+:/, ''), hub.pulls.length + 1];
    if (!body.head.startsWith('acme:') && !hub.mayPushToFork && body.maintainer_can_modify !== false)
      return invalid("fork_collab Fork collab can't be granted by someone without permission");
    if (!hub.tipOf(ref)) return invalid('head is invalid');
    if (from(body.head).some((pull) => pull.state === 'open' && pull.base.ref === body.base))
      return invalid(`A pull request already exists for ${body.head}.`);
    const html_url = `${hub.url}/acme/shop/pull/${number}`;
    hub.pulls.push({
      ...values,
      number,
      html_url,
      state: 'open',
      merged_at: null,
      head: { ref, label: body.head, sha: hub.tipOf(ref) },
    });
    return [201, hub.pulls.at(-1)];
  }

  function act(route, url, body) {
    if (route.includes('/pulls')) return actOnPulls(route, url, body);
    const issue = hub.issues[Number(/\d+/.exec(route)) - 1];
    if (route === 'GET /issues') return list(url);
    if (route === 'POST /issues') return [201, add({ ...body, labels: hub.mayLabel ? named(body.labels) : [] })];
    if (!issue) return [404, { message: 'Not Found' }];
    if (issue.deleted) return [410, { message: 'This issue was deleted' }];
    if (route.startsWith('GET')) return [200, issue];
    return hub.mayLabel ? [200, (issue.labels = named(body.labels))] : [403, { message: 'Must have push access' }];
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, hub.url);
    const route = `${request.method} ${url.pathname.replace('/repos/acme/shop', '')}`;
    const body = request.method === 'GET' ? undefined : await json(request);
    const send = ([status, value, headers]) => response.writeHead(status, headers).end(JSON.stringify(value));
    hub.requests.push(route);
    if (request.headers.authorization !== 'Bearer dummy-token') return send([401, { message: 'Bad credentials' }]);
    const at = hub.faults.findIndex(({ on }) => on === route);
    if (at < 0) return send(act(route, url, body));
    const [{ after, answer, headers, message }] = hub.faults.splice(at, 1);
    if (after) act(route, url, body);
    if (answer === 'drop') request.socket.destroy();
    else if (answer !== 'hang') send([answer, { message }, headers]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  hub.url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(hub, {
    add,
    writes: () => hub.requests.filter((route) => !route.startsWith('GET')),
    stop: () => server.close().closeAllConnections(),
  });
}
