// The points of a review, at their places in the diff.
import type { VNode } from 'preact';
import type { Point } from '../../reporting/review/review.js';
import type { RunDetail } from '../api.js';
import { WEIGHT_TONES } from './parts.js';
import { PointText } from './review.js';

export interface NumberedPoint extends Point {
  /** Its place in the review, by which a link names it. */
  at: number;
}

/** While a story is worked on again, its lines are no longer those that the review names. */
export const pointsOf = ({ review, status }: RunDetail): NumberedPoint[] =>
  status === 'completed' && review && typeof review !== 'string'
    ? review.points.map((point, at) => ({ ...point, at })).filter(({ path }) => path)
    : [];

/** `isAway` is for a point whose line the diff does not show, and which so has to name it. */
export const DiffPoint = ({ of, isAway }: { of: NumberedPoint; isAway?: boolean }): VNode => (
  <div id={`point-${of.at}`} class={`notice ${WEIGHT_TONES[of.weight]}`} tabIndex={-1}>
    {isAway && (
      <p class="meta">
        {of.path}
        {of.line && `:${of.line}`}
      </p>
    )}
    <PointText of={of} />
  </div>
);
