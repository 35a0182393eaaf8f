// The launcher needs these for every job. They are kept out of settings.ts, whose schema would double its time to start.

export const DEFAULT_IMAGE = 'docker.io/library/node:22-bookworm';

export const isContainer = (kind: string | undefined): kind is 'docker' | 'podman' =>
  kind === 'docker' || kind === 'podman';
