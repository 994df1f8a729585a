// Pairs each wait with the wake that ended it, and adds it to the profile.
//
// The two come from different threads' rings, in no order, so both are held until all that happened
// up to then has been read. Wakes that ended no recorded wait are then dropped, and never reach the
// file.
#pragma once

#include "record/model/wait_objects.h"
#include "record/model/wait_target.h"

// A call that can end waits, or the exit of a thread or process.
struct tk_seen_wake {
	uint64_t key;
	int64_t time_ns;
	uint32_t thread;   // Its row.
	tk_stack_id stack; // May be none.
	uint32_t count;    // How many more waits it can have ended.
	bool corrects;     // It only gives the count of the same thread's wake at the same time.
	bool is_exit;
};

// How a wait that lasted until its thread's end may have ended.
enum tk_last_wait {
	TK_NOT_LAST,
	TK_LAST_UNSURE,     // The thread may have woken and exited between two polls.
	TK_LAST_UNFINISHED, // It did not.
};

struct tk_ended_wait {
	struct tk_wait row; // Without its waker.
	uint32_t thread;
	struct tk_wait_target target;
	// The wake lies between these. For a series, they are those of the wait that stands for it.
	int64_t from_ns;
	int64_t until_ns;
	enum tk_last_wait last;
	bool is_hung_up;     // It found the other end closed.
	bool trusts_awaited; // If no wake is found, it was `target.awaited` that ended it.
};

// Zeroed, it is empty.
struct tk_wait_pairs {
	struct tk_wait_objects objects;
	TK_ARRAY(struct tk_seen_wake) wakes;
	size_t sorted_wakes;
	struct tk_seen_wake
		latest[1024]; // By a hash of the key. Their rows are not kept up to date.
	TK_ARRAY(struct tk_ended_wait) waits;
};

void tk_wait_pairs_release(struct tk_wait_pairs *pairs);

void tk_wait_pairs_add_wake(struct tk_wait_pairs *pairs, struct tk_profile *profile,
			    struct tk_seen_wake wake);

TK_INLINE void tk_wait_pairs_add_wait(struct tk_wait_pairs *pairs, struct tk_ended_wait wait)
{
	TK_PUSH(pairs->waits, wait);
}

// The time of the last wake so far that can end such a wait, if that is remembered and lies between
// the two times; otherwise 0.
int64_t tk_wait_pairs_last_wake_ns(const struct tk_wait_pairs *pairs, struct tk_wait_target target,
				   int64_t from_ns, int64_t until_ns);

// Adds to the profile the waits that had ended by `until_ns`.
void tk_wait_pairs_flush(struct tk_wait_pairs *pairs, struct tk_profile *profile, int64_t until_ns);

// For a new segment. Call it before anything else copies an object.
void tk_wait_pairs_remap(struct tk_wait_pairs *pairs, struct tk_copier *copier);
void tk_wait_pairs_remap_target(struct tk_wait_pairs *pairs, struct tk_wait_target *target,
				struct tk_copier *copier);
