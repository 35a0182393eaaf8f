// The address, and the reader's place on the page: how far it is scrolled, and what has the focus.
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { readStored, store } from './stored.js';

interface Place {
  y: number;
  /** The run whose row had the focus. */
  run?: string;
}

const runOf = (element: Element | null): string | undefined => element?.closest<HTMLElement>('[data-run]')?.dataset.run;

function focusOn(run: string | undefined): void {
  const link = run && document.querySelector<HTMLElement>(`[data-run="${CSS.escape(run)}"] .title`);
  (link || document.querySelector('main'))?.focus({ preventScroll: true });
}

/** Names the present entry of the browser's history, so that Back can be told from a link to the same address. */
function entryId(): string {
  if (!history.state) history.replaceState(`place ${crypto.randomUUID()}`, '');
  return history.state as string;
}

/** Scrolls to `y` as soon as enough has loaded, unless the reader moves first. Returns a function that gives up. */
function scrollWhenLoaded(y: number): () => void {
  const stop = new AbortController();
  const growth = new ResizeObserver(() => {
    scrollTo(0, y);
    if (scrollY >= y - 1) stop.abort();
  });
  growth.observe(document.body);
  stop.signal.onabort = () => growth.disconnect();
  for (const event of ['wheel', 'pointerdown', 'keydown'])
    addEventListener(event, () => stop.abort(), { signal: stop.signal });
  return () => stop.abort();
}

const routeNow = (): string[] => location.hash.split('/').filter((part) => /^\w[\w.-]*$/.test(part));

/** A run's tabs are one page, and so are the projects of a view. */
export const pageOf = ([view = 'runs', project, id]: string[]): string => `${view}/${id ? `${project}/${id}` : ''}`;

/**
 * Returns the parts of the address after `#/`. The token stays in the query, so a reload and a new tab keep working. A
 * new page starts at its top, and Back, Forward and a reload return to where the reader was.
 */
export function useRoute(): string[] {
  const [visit, setVisit] = useState(() => ({ id: entryId(), route: routeNow(), isNewPage: false }));
  useLayoutEffect(() => {
    history.scrollRestoration = 'manual';
    const place = readStored<Place>(visit.id);
    if (visit.isNewPage) focusOn(place?.run);
    if (visit.isNewPage && !place) scrollTo(0, 0);
    const giveUp = place && scrollWhenLoaded(place.y);

    const remember = (): void => store(visit.id, { y: scrollY, run: runOf(document.activeElement) } satisfies Place);
    const follow = (): void => {
      remember();
      setVisit({ id: entryId(), route: routeNow(), isNewPage: pageOf(routeNow()) !== pageOf(visit.route) });
    };
    addEventListener('hashchange', follow);
    addEventListener('pagehide', remember);
    return () => {
      giveUp?.();
      removeEventListener('hashchange', follow);
      removeEventListener('pagehide', remember);
    };
  }, [visit]);
  return visit.route;
}

/** A browser drops the focus when its element is moved or removed, as when a run goes to another section. */
export function useKeptFocus(): void {
  useEffect(() => {
    let last: { element: HTMLElement; run?: string } | undefined;
    const stop = new AbortController();
    const note = ({ target }: Event): void =>
      void (last = { element: target as HTMLElement, run: runOf(target as Element) });
    addEventListener('focusin', note, { signal: stop.signal });
    addEventListener('pointerdown', () => (last = undefined), { signal: stop.signal });
    const changes = new MutationObserver(() => {
      if (!last || document.activeElement !== document.body) return;
      if (last.element.isConnected) last.element.focus({ preventScroll: true });
      else focusOn(last.run);
    });
    changes.observe(document.body, { childList: true, subtree: true });
    return () => {
      stop.abort();
      changes.disconnect();
    };
  }, []);
}
