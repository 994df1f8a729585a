// The times in which a recording is paused. Events are cut to fit just before they are written, so
// nothing that produces them needs to know.
#pragma once

#include "record/model/recording.h"

struct tk_pause {
	int64_t start_ns;
	int64_t end_ns;      // INT64_MAX while it lasts.
	int64_t followed_ns; // The last of its edges that tk_pauses_follow() has seen.
	int64_t marked_ns;   // How much of it the file has as a marker.
};

// Zeroed, it is ready. Release it with free(items).
typedef TK_ARRAY(struct tk_pause) tk_pauses;

TK_INLINE bool tk_is_paused(const tk_pauses *pauses)
{
	return pauses->count && pauses->items[pauses->count - 1].end_ns == INT64_MAX;
}

void tk_pauses_set(tk_pauses *pauses, bool paused, int64_t now_ns);

// Call it after each round. It stops and starts the perf timers, and charges unsampled CPU time
// before a pause begins or ends. With `again`, it also stops the timers of processes that began
// during the pause.
void tk_pauses_follow(tk_pauses *pauses, struct tk_recording *recording, bool again);

// Takes out of the profile what happened in a pause, and adds a marker for each pause that is over
// or, with `marks_all`, has begun.
void tk_pauses_apply(tk_pauses *pauses, struct tk_recording *recording, bool marks_all);
