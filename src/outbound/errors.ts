/** Why a tracker did not do as it was asked. */
export class TrackerError extends Error {
  /** Only a person can mend it. */
  readonly stuck: boolean;
  /** A write may have been carried out all the same. */
  readonly unknown: boolean;
  /** Every other brief would meet the same. */
  readonly general: boolean;
  /** The tracker asks to be left alone until then. */
  readonly until: number | undefined;

  constructor(message: string, how: Partial<Pick<TrackerError, 'stuck' | 'unknown' | 'general' | 'until'>> = {}) {
    super(message);
    this.stuck = how.stuck ?? false;
    this.unknown = how.unknown ?? false;
    this.general = how.general ?? false;
    this.until = how.until;
  }
}
