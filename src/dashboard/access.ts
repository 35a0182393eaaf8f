import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/**
 * The token is sent in the URL and not in a cookie, which a browser would also send to every other port of this host.
 */
export const newToken = (): string => randomBytes(24).toString('base64url');

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
export const isToken = (given: string | null, token: string): boolean =>
  timingSafeEqual(digest(given ?? ''), digest(token));

/** Guards against DNS rebinding. Any port is accepted, so that `ssh -L` works. */
export const isLoopbackHost = (host: string | undefined): boolean =>
  /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i.test(host ?? '');

/** Whether a browser sent the request from the dashboard's own page, and not from a page on another port or site. */
export const isOwnOrigin = ({ origin, host }: IncomingHttpHeaders): boolean => origin === `http://${host}`;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

/** These headers are sent with every response. */
export const HEADERS = {
  'Content-Security-Policy': POLICY.join('; '),
  'Referrer-Policy': 'no-referrer',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
};
