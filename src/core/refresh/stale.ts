/** A dependency that is no longer what a story was proven on. */
export interface Staleness {
  id: string;
  /** `merged`: squashed or rebased, so that the story's branch holds commits that the base never will. */
  change: 'moved' | 'merged';
}

export const refreshCommand = (id: string): string => `storyrun refresh ${id} --stack`;

export function describeStale(id: string, stale: Staleness[]): string {
  const changes = stale.map((one) => `${one.id} ${one.change === 'merged' ? 'was merged' : 'has changed'}`);
  return `Stale: ${changes.join(', ')}. \`${refreshCommand(id)}\` brings it up to date.`;
}
