/** A dependency that is no longer what a story was proven on. */
export interface Staleness {
  id: string;
  /**
   * `merged`: squashed or rebased, so that the story's branch holds commits that the base never will.
   * `gone`: reverted, or on no branch.
   */
  change: 'moved' | 'merged' | 'gone';
}

/** What a person has done to a delivered story, other than merging it for good. */
export type SinceDelivery = 'changed' | 'deleted' | 'reverted';

/** Every way in which a completed story's branch differs from what was proven. */
export interface Drift {
  stale_dependencies: Staleness[];
  since_delivery: SinceDelivery | null;
}

interface Delivery {
  id: string;
  branch: string;
  delivered: string | null;
}

const CHANGES = { moved: 'has changed', merged: 'was merged', gone: 'is gone' };

export const refreshCommand = (id: string): string => `storyrun refresh ${id} --stack`;

export const lacksDependency = (stale: Staleness[]): boolean => stale.some(({ change }) => change === 'gone');

function describeStale(id: string, stale: Staleness[]): string {
  const changes = stale.map((one) => `${one.id} ${CHANGES[one.change]}`);
  const cure = lacksDependency(stale)
    ? `Pull if it was merged, or bring it back. Otherwise take it out of depends_on, and \`${refreshCommand(id)}\` drops its work.`
    : `\`${refreshCommand(id)}\` brings it up to date.`;
  return `Stale: ${changes.join(', ')}. ${cure}`;
}

const ANEW = 'To have it done anew, copy the story under a new id.';

export const describeReverted = (id: string): string =>
  `${id} was merged, and then reverted. Reverting the revert brings it back. ${ANEW}`;

export function describeSinceDelivery({ id, branch, delivered }: Delivery, since: SinceDelivery): string {
  return {
    changed: `${branch} has changed since it was proven. \`${refreshCommand(id)}\` proves it again.`,
    deleted: `${branch} is gone. \`git branch ${branch} ${delivered?.slice(0, 12)}\` brings it back. ${ANEW}`,
    reverted: describeReverted(id),
  }[since];
}

export const describeDrift = (story: Delivery, { stale_dependencies, since_delivery }: Drift): string[] => [
  ...(stale_dependencies.length > 0 ? [describeStale(story.id, stale_dependencies)] : []),
  ...(since_delivery ? [describeSinceDelivery(story, since_delivery)] : []),
];
