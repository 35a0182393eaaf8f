import type { Glance } from './glance.js';

/** A run that no worker has claimed. */
export const UNSTARTED: Glance = {
  format: 1,
  title: '',
  status: 'queued',
  stage: null,
  attempt: 1,
  branch: null,
  baseRef: null,
  commit: null,
  reason: { code: 'no_worker', message: 'No worker that serves this repository has answered yet.' },
  until: null,
  cost: { usd: 0, complete: true },
};
