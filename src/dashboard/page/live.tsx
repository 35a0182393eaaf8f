import { useEffect, useState } from 'preact/hooks';

const TOKEN = new URLSearchParams(location.search).get('token') ?? '';
const PATIENCE_MS = 30_000;

export const addressOf = (path: string, query: Record<string, string> = {}): string =>
  `/api/${path}?${new URLSearchParams({ ...query, token: TOKEN })}`;

export interface Failure {
  /** 0 when the server did not answer. */
  status: number;
  message: string;
}

export interface Live<T> {
  /** The last good answer, which stays while the next ones fail. */
  data?: T;
  failure?: Failure;
}

/** Options for data that is fetched in parts, such as a log. */
interface Parts<T> {
  query(held: T | undefined): Record<string, string>;
  join(held: T | undefined, part: T): T;
}

async function ask(
  address: string,
  init: RequestInit = { signal: AbortSignal.timeout(PATIENCE_MS) },
): Promise<string | Failure> {
  try {
    const response = await fetch(address, init);
    const text = await response.text();
    return response.ok ? text : { status: response.status, message: text.trim() };
  } catch {
    return { status: 0, message: 'The dashboard’s server does not answer.' };
  }
}

const CHANGED = 'storyrun-changed';

/** Sends a change, and has every view ask again at once. */
export async function post<T>(path: string, body: object): Promise<Live<T>> {
  // Under the page's own referrer policy, some browsers would leave out the origin that the server checks.
  const answer = await ask(addressOf(path), {
    method: 'POST',
    body: JSON.stringify(body),
    referrerPolicy: 'strict-origin',
  });
  document.dispatchEvent(new Event(CHANGED));
  return typeof answer === 'string' ? { data: JSON.parse(answer) as T } : { failure: answer };
}

/** Polls the server, less often while the tab is hidden. An unchanged answer causes no redraw. */
export function useLive<T>(path: string, everyMs: number, parts?: Parts<T>): Live<T> {
  const [live, setLive] = useState<Live<T> & { path?: string }>({});
  useEffect(() => {
    let data: T | undefined;
    let last: string | Failure | undefined;
    let timer: number | undefined;
    let state: 'asking' | 'idle' | 'over' = 'idle';
    const isOver = (): boolean => state === 'over';

    async function poll(): Promise<void> {
      if (state !== 'idle') return;
      state = 'asking';
      clearTimeout(timer);
      const answer = await ask(addressOf(path, parts?.query(data)));
      if (isOver()) return;
      if (typeof answer !== 'string') setLive({ path, data, failure: answer });
      else if (answer !== last) {
        const part = JSON.parse(answer) as T;
        data = parts ? parts.join(data, part) : part;
        setLive({ path, data });
      }
      [last, state] = [answer, 'idle'];
      timer = window.setTimeout(again, everyMs * (document.hidden ? 10 : 1));
    }
    const again = (): void => void poll();

    again();
    const events = ['visibilitychange', CHANGED];
    for (const event of events) document.addEventListener(event, again);
    return () => {
      state = 'over';
      clearTimeout(timer);
      for (const event of events) document.removeEventListener(event, again);
    };
  }, [path, everyMs, parts]);
  return live.path === path ? live : {};
}

/** Returns the current time, updated every second. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
