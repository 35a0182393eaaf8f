/** A request to a tracker or a forge failed. The fields say whether and when to try again. */
export class TrackerError extends Error {
  /** Trying again will not help until a person acts. */
  readonly stuck: boolean;
  /** A write may have been carried out all the same. */
  readonly unknown: boolean;
  /** The whole tracker is affected, so every other request would fail too. */
  readonly general: boolean;
  /** The end of a rate limit, in epoch ms. */
  readonly until: number | undefined;

  constructor(message: string, how: Partial<Pick<TrackerError, 'stuck' | 'unknown' | 'general' | 'until'>> = {}) {
    super(message);
    this.stuck = how.stuck ?? false;
    this.unknown = how.unknown ?? false;
    this.general = how.general ?? false;
    this.until = how.until;
  }
}
