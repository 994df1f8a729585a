// A long recording is a run of parts. Each has tables of its own, so that older ones can be
// dropped, and all share one clock. A part's first processes, threads and counters are those that
// had not ended in the part before, in the same order. It begins with the sampled blocks that are
// still live, marked as repeated.
#pragma once

#include "profile/copy.h"

// Makes the empty `carry->to` the part that follows `carry->from`, which has no events left. Copy
// what else is still needed, and then call tk_part_carry_names().
void tk_part_begin(struct tk_copier *carry);
void tk_part_carry_names(struct tk_copier *carry);

// A counter's row in the new part; TK_NONE if its process has ended.
TK_INLINE uint32_t tk_carry_counter(const struct tk_copier *carry, uint32_t row)
{
	return row == TK_NONE ? row : carry->counter_rows.items[row];
}

// Zeroed, it is ready.
struct tk_part_joiner {
	struct tk_profile *whole;
	int64_t end_ns;
	bool checked;
	// The rows of `whole` that the next part continues.
	tk_rows processes;
	tk_rows threads;
	tk_rows counters;
};

// TK_AUTO(part_joiner) calls it.
void tk_part_joiner_release(struct tk_part_joiner *joiner);
#define tk_auto_part_joiner tk_part_joiner_release

bool tk_part_follows(const struct tk_part_joiner *joiner, const struct tk_profile *part);

// Takes the part, which must not have been finished.
TK_MUST_USE struct tokay_error *tk_part_join(struct tk_part_joiner *joiner,
					     struct tk_profile *part);

// Gives the parts as one finished profile, whose time 0 is where the first of them starts.
TK_MUST_USE struct tokay_error *tk_part_joiner_finish(struct tk_part_joiner *joiner,
						      struct tk_profile **out);
