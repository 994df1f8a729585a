// Visits a thread's selected samples, each with the wait that it was spent in.
#pragma once

#include "analysis/selection.h"

#define TK_ASLEEP_STATES (1U << TK_BLOCKED | 1U << TK_IDLE)

// The first of the thread's waits whose samples reach past `time_ns`, or else their count.
size_t tk_first_wait_after(const struct tk_thread *thread, int64_t time_ns);

// The wait that a sample in this state counts for at that time, or NULL.
const struct tk_wait *tk_wait_at(const struct tk_thread *thread, enum tk_state state,
				 int64_t time_ns);

// The wait of this one's waker that has most of the same time, if that is a tenth or more.
// Otherwise NULL.
const struct tk_wait *tk_wakers_own_wait(const struct tk_profile *profile,
					 const struct tk_wait *wait);

// As struct tk_pieces, but a blocked or idle piece is also cut where its wait changes.
struct tk_wait_pieces {
	struct tk_pieces pieces; // Its states may be changed before the first step.
	const struct tk_thread *thread;
	struct tk_piece whole; // The piece that is being cut.
	int64_t done_ns;       // How much of its duration has been given.
};

struct tk_wait_pieces tk_wait_pieces(const struct tk_selection *selection, uint32_t thread);

// `*wait` is NULL for a piece that is running or ready, or whose object was not recorded.
bool tk_wait_pieces_next(struct tk_wait_pieces *pieces, struct tk_piece *out,
			 const struct tk_wait **wait);
