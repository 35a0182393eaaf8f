// What a person on another machine may ask of a run. Workflows load this file, so it does no signing itself.
import type { AgentFlags } from '../../project/config/overrides.js';
import type { Batch } from '../limits/batch.js';

/** A value with the signature of a holder of the shared key. `id` is covered by the signature. */
export interface Signed {
  id: string;
  body: string;
  signature: string;
}

/** This leaves room under 64 KB for what travels with a signed value. */
export const MAX_SIGNED_BYTES = 48_000;

/** Takes only the three fields from whatever a signal carried, and only if they are small. */
export function signedIn(value: unknown): Signed | undefined {
  const { id, body, signature } = (value ?? {}) as Record<string, unknown>;
  if (typeof id !== 'string' || typeof body !== 'string' || typeof signature !== 'string') return undefined;
  if (!/^[0-9a-f]{32}$/.test(id) || !/^[0-9a-f]{64}$/.test(signature)) return undefined;
  return new TextEncoder().encode(JSON.stringify(body)).length <= MAX_SIGNED_BYTES
    ? { id, body, signature }
    : undefined;
}

/** A story as it is pushed. It is named by commits, so that the worker reads the text from its own clone. */
export interface PushedStory {
  /** The project's folder in the repository; empty at the top. */
  project: string;
  id: string;
  /** The base, from which the config is read too. */
  commit: string;
  /** The base's branch on the remote, or else its commit. */
  baseRef: string;
  /** `file` is relative to the project. `run -m` sends the `text`. With neither, the story stays as it was frozen. */
  story?: { commit: string; file: string } | { text: string };
  pipeline?: string;
  agentFlags?: AgentFlags;
}

export interface Resumption {
  stage?: string;
  allowRed?: boolean;
  skip?: boolean;
}

export interface Reopening {
  note: string;
  /** The writing stage to begin at, if not the first. */
  stage?: string;
}

/** The limits that the stories of one command share. Each worker names the batch by their digest. */
export type SharedLimits = Pick<Batch, 'startedAt' | 'runs' | 'until' | 'maxCostUsd'>;

/** These requests name a pushed story, and make a run with no worker wait for one. */
export const STORY_REQUESTS = ['run', 'reopen', 'refresh', 'abort-refresh'];

export type RemoteRequest =
  /** Starts a run in the pool, or resumes it. No worker takes it before `at`. */
  | ({ type: 'run'; order: PushedStory; limits?: SharedLimits; at?: number } & Resumption)
  | ({ type: 'reopen'; order: PushedStory } & Reopening)
  | { type: 'refresh' | 'abort-refresh'; order: PushedStory }
  | { type: 'bind'; limits: SharedLimits }
  /** This resumes the run under the plan that it has. */
  | ({ type: 'resume' } & Resumption)
  | { type: 'steer'; text: string }
  | { type: 'approve'; changes?: string };

/** What is signed for a remote request. It is valid once, for one execution. Other versions read these keys. */
export interface RequestEnvelope {
  format: 1;
  workflowId: string;
  execution: string;
  wish: RemoteRequest;
}

export interface Answer {
  id: string;
  /** The revision that reflects the request. With neither this nor a refusal, only its signature has been checked. */
  revision?: number;
  refusal?: string;
  /** It was refused only because there is nothing to do. */
  isNeedless?: boolean;
}

const KEPT_ANSWERS = 8;

export const withAnswer = (answers: Answer[] | undefined, answer: Answer): Answer[] =>
  [...(answers ?? []).filter(({ id }) => id !== answer.id), answer].slice(-KEPT_ANSWERS);
