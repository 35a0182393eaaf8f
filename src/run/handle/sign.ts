import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { signedIn, type Signed } from './remote-requests.js';

/**
 * The purpose is signed too, so that one kind of value cannot pass for another. `letter` is what other versions call a
 * request.
 */
type Purpose = 'letter' | 'checkpoint';

const signatureOf = (key: string, purpose: Purpose, id: string, body: string): Buffer =>
  createHmac('sha256', key).update(`storyrun ${purpose}\n${id}\n${body}`).digest();

export function sign(
  key: string,
  purpose: Purpose,
  value: unknown,
  id: string = randomBytes(16).toString('hex'),
): Signed {
  const body = JSON.stringify(value);
  return { id, body, signature: signatureOf(key, purpose, id, body).toString('hex') };
}

/** Returns undefined unless this key signed the value for this purpose. */
export function verifySigned<T>(key: string, purpose: Purpose, value: unknown): T | undefined {
  const { body } = (value ?? {}) as Partial<Signed>;
  // A checkpoint never crosses Temporal, and so has no limit on its size.
  const head = typeof body === 'string' && signedIn({ ...(value as Signed), body: '' });
  if (!head) return undefined;
  const isSigned = timingSafeEqual(Buffer.from(head.signature, 'hex'), signatureOf(key, purpose, head.id, body));
  return isSigned ? (JSON.parse(body) as T) : undefined;
}
