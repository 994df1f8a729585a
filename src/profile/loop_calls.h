// A thread's calls of poll, select and epoll_wait, from which profile/idle.h finds its event loop.
//
// Which call is the loop's can be told only from the whole recording, and a recording must open
// wherever it is cut. So a recorder writes the waits as blocked, and each run of calls from one
// place as a marker. Finishing the profile makes the decision, and removes the markers.
#pragma once

#include "profile/profile.h"

#define TK_LOOP_CALLS_NAME "(loop calls)"

enum {
	TK_LOOP_LEAST_CALLS = 3,
};

enum tk_loop_source {
	TK_LOOP_TIMED,    // The agent timed every call.
	TK_LOOP_SEEN,     // The recorder saw some by polling the thread; the turns are unknown.
	TK_LOOP_DECLARED, // They are the program's idle periods, and have no stack.
	// The recorder has seen `calls` futex waits with this stack, which may be on a condition
	// variable. Such a run has no duration.
	TK_LOOP_FUTEX,
};

// A run: calls with one stack, each less than `jank_ns` after the one before.
struct tk_loop_calls {
	int64_t start_ns;
	int64_t end_ns;
	tk_stack_id stack;

	int64_t source;
	int64_t image;   // How many times the thread had called exec.
	int64_t calls;   // How many calls have had this stack so far.
	int64_t sp;      // The caller's.
	int64_t object;  // Equal for calls that wait on the same thing; 0 if unknown.
	int64_t gap_ns;  // No such call was made for this long before the run.
	int64_t jank_ns; // The shortest turn that counts as a jank.
	int64_t turn_ns; // The recorder's estimate of the turn before the run, or 0.
};

void tk_loop_calls_put(struct tk_profile *profile, struct tk_thread *thread,
		       const struct tk_loop_calls *run);

// False if the marker is of another kind, or lacks the fields.
bool tk_loop_calls_get(const struct tk_thread *thread, const struct tk_marker *marker,
		       struct tk_loop_calls *out);
