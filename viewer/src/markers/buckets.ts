// Where a duration lies along a histogram whose buckets are all drawn equally wide.

import type { Bucket } from "../protocol";

export function bucketIndexOf(buckets: readonly Bucket[], ms: number): number {
  const index = buckets.findIndex((bucket) => ms <= bucket.to_ms);
  return index < 0 ? buckets.length - 1 : index;
}

/** From 0 to 1. Within a bucket the scale is logarithmic too, unless the bucket starts at 0. */
export function placeOf(buckets: readonly Bucket[], ms: number): number {
  const index = bucketIndexOf(buckets, ms);
  const { from_ms = 0, to_ms = 0 } = buckets[index] ?? {};
  const within = from_ms > 0 ? Math.log(ms / from_ms) / Math.log(to_ms / from_ms) : ms / to_ms;
  return (index + (within || 0)) / buckets.length;
}
