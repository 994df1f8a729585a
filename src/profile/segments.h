// A long recording is a run of segments. Each has tables of its own, so that older ones can be
// dropped, and all share one clock. A segment's first processes, threads and counters are those
// that had not ended in the segment before, in the same order. It begins with the sampled blocks
// that are still live, marked as repeated.
#pragma once

#include "profile/copy.h"

// Makes the empty `copier->to` the segment that follows `copier->from`, which has no events left.
// Copy what else is still needed, and then call tk_segment_copy_names().
void tk_segment_begin(struct tk_copier *copier);
void tk_segment_copy_names(struct tk_copier *copier);

// A counter's row in the new segment; TK_NONE if its process has ended.
TK_INLINE uint32_t tk_remap_counter(const struct tk_copier *copier, uint32_t row)
{
	return row == TK_NONE ? row : copier->counter_rows.items[row];
}

// Zeroed, it is ready.
struct tk_segment_joiner {
	struct tk_profile *whole;
	int64_t end_ns;
	bool checked;
	// The rows of `whole` that the next segment continues.
	tk_rows processes;
	tk_rows threads;
	tk_rows counters;
};

// TK_AUTO(segment_joiner) calls it.
void tk_segment_joiner_release(struct tk_segment_joiner *joiner);
#define tk_auto_segment_joiner tk_segment_joiner_release

bool tk_segment_follows(const struct tk_segment_joiner *joiner, const struct tk_profile *segment);

// Takes ownership of the segment, which must not have been finished.
TK_MUST_USE struct tokay_error *tk_segment_join(struct tk_segment_joiner *joiner,
						struct tk_profile *segment);

// Gives the segments as one finished profile, whose time 0 is where the first of them starts.
TK_MUST_USE struct tokay_error *tk_segment_joiner_finish(struct tk_segment_joiner *joiner,
							 struct tk_profile **out);
