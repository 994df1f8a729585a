// Gathers a thread's calls of poll, select and epoll_wait into the runs of profile/loop_calls.h.
#pragma once

#include "base/map.h"
#include "profile/loop_calls.h"

struct tk_call_site {
	struct tk_loop_calls run; // What is still to be written, if `changed`.
	bool changed;
	bool in_call;
};

// Set `jank_ns` and `sure_since_ns`, and zero the rest.
struct tk_call_sites {
	int64_t jank_ns;
	int64_t sure_since_ns; // No call has been missed since.
	int64_t image;
	TK_ARRAY(struct tk_call_site) all;
	TK_ARRAY(struct tk_loop_calls) finished;
	struct tk_map futex_waits; // How many have been seen with each stack.
};

void tk_call_sites_release(struct tk_call_sites *sites);

// `call` has its start, stack, source, sp and object.
void tk_call_sites_enter(struct tk_call_sites *sites, struct tk_loop_calls call);
// Ends the call with this stack, if one is under way. With TK_NO_TIME, its end is unknown.
void tk_call_sites_leave(struct tk_call_sites *sites, tk_stack_id stack, int64_t time_ns);

// Counts a futex wait that polling has seen; `call` has its start, stack and sp. The count is
// written when it makes a loop possible, and then each time that it has doubled.
void tk_call_sites_count_futex(struct tk_call_sites *sites, struct tk_loop_calls call);

// The thread has begun to run another program.
void tk_call_sites_restart(struct tk_call_sites *sites, int64_t time_ns);

// Moves the runs so far to the thread's markers. Calls that are under way last until `time_ns`.
void tk_call_sites_flush(struct tk_call_sites *sites, struct tk_profile *profile,
			 struct tk_thread *thread, int64_t time_ns);
