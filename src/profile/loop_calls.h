// What a recorder notes of a thread's calls of poll and its kin, for profile/idle.h to decide on.
//
// Which call is the thread's event loop shows only in the end, and a recording must open wherever
// it is cut. So a recorder writes each run of calls from one place as a marker, and their waits as
// blocked. The markers are gone once the profile is finished.
#pragma once

#include "profile/profile.h"

#define TK_LOOP_CALLS_NAME "(loop calls)"

enum {
	TK_LOOP_LEAST_CALLS = 3,
};

enum tk_loop_source {
	TK_LOOP_TIMED,    // Every call was logged.
	TK_LOOP_SEEN,     // Some were seen from outside, so nothing is known of the turns.
	TK_LOOP_DECLARED, // They are the program's idle periods, and have no stack.
};

// Calls with one stack, never `jank_ns` apart.
struct tk_loop_calls {
	int64_t start_ns;
	int64_t end_ns;
	tk_stack_id stack;

	int64_t source;
	int64_t image;   // How many programs the thread had run before.
	int64_t calls;   // With this stack, so far.
	int64_t sp;      // The caller's.
	int64_t object;  // Equal for calls that wait on the same thing; 0 if unknown.
	int64_t gap_ns;  // How long before the run there was surely no such call.
	int64_t jank_ns; // The length of a turn that is jank.
	int64_t turn_ns; // The recorder's guess at the turn before the run, for use at once; or 0.
};

void tk_loop_calls_put(struct tk_profile *profile, struct tk_thread *thread,
		       const struct tk_loop_calls *run);

// False if the marker is of another kind, or lacks the fields.
bool tk_loop_calls_get(const struct tk_thread *thread, const struct tk_marker *marker,
		       struct tk_loop_calls *out);
