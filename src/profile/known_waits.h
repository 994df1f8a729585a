// Knows, by the names in a wait's stack, the event loops and thread pools of common libraries.
#pragma once

#include "profile/profile.h"

enum tk_loop_relation {
	TK_LOOP_UNKNOWN,
	TK_LOOP_OWN_WAIT, // It is a known loop's wait for events.
	TK_LOOP_HANDLER,  // It is in code that such a loop has called.
	TK_LOOP_NEVER,    // It looks like a loop's, but waits for the program's own jobs to end.
};

enum tk_loop_relation tk_known_loop(const struct tk_profile *profile, tk_stack_id wait);

// Whether it is a known pool's wait for a job.
bool tk_is_pool_wait(const struct tk_profile *profile, tk_stack_id wait);

// Whether it is where a known task scheduler, such as tokio's, parks a worker.
bool tk_is_scheduler_wait(const struct tk_profile *profile, tk_stack_id wait);
// In a stripped program only the thread's name says that it is such a worker, and any of its futex
// waits may be the scheduler's.
bool tk_is_scheduler_thread(const struct tk_profile *profile, const struct tk_thread *thread);
bool tk_is_nameless_futex_wait(const struct tk_profile *profile, tk_stack_id wait);

// Whether it is for a mutex or a read-write lock.
bool tk_is_lock_wait(const struct tk_profile *profile, tk_stack_id wait);

// Whether it is the program's own wait on a condition variable. The runtimes of Java, Python and
// JavaScript build their sleeps and locks on those, and are left out.
bool tk_is_condition_wait(const struct tk_profile *profile, tk_stack_id wait);
// Whether the innermost frame is in a library through which programs make such waits.
bool tk_is_in_wait_library(const struct tk_profile *profile, tk_stack_id stack);
// Whether that frame's name says that it waits for room in a queue, a result or a lock.
bool tk_is_named_for_other_wait(const struct tk_profile *profile, tk_stack_id stack);

// Go's scheduler polls the network on whichever thread is free, and has no turns.
bool tk_is_go_wait(const struct tk_profile *profile, tk_stack_id wait);

// Whether the innermost frame is libc's.
bool tk_is_in_libc(const struct tk_profile *profile, tk_stack_id stack);
// Whether the stack is none, or ends in a frame such as "(unsampled)".
bool tk_lacks_stack(const struct tk_profile *profile, tk_stack_id stack);
