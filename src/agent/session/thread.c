// Finds the bounds of a thread's stack, and guards its state.
#include "agent/session/thread.h"

#include <sys/auxv.h>
#include <sys/resource.h>

#include "agent/system/maps.h"

// The kernel leaves at least this much room below the main stack, in case its limit is raised.
#define LEAST_STACK_GAP ((uintptr_t)128 << 20)
#define MOST_STACK_GAP ((uintptr_t)16 << 30)

enum {
	// glibc's clone() puts two words on the new stack before the call, and takes them off
	// after.
	CLONE_ARGUMENT_BYTES = 16,
};

__thread struct tk_agent_thread *tk_this_thread __attribute__((tls_model("initial-exec")));

_Atomic bool tk_threads_may_lack_own_tls;
_Atomic bool tk_had_confined_child;

// The kernel keeps its random bytes at the top of the main stack.
void tk_thread_find_main_stack(struct tk_agent_thread *thread)
{
	struct rlimit limit = {0};
	tk_syscall(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	uintptr_t gap = TK_MIN(TK_MAX((uintptr_t)limit.rlim_cur, LEAST_STACK_GAP), MOST_STACK_GAP);
	thread->stack_high = tk_page_end(getauxval(AT_RANDOM));
	thread->stack_low = thread->stack_high - gap;
	// The arguments and the environment count against the limit, and take at most a quarter.
	thread->stack_safe_low = thread->stack_high - TK_MIN((uintptr_t)limit.rlim_cur, gap) / 2;
}

void tk_thread_set_stack(struct tk_agent_thread *thread, uintptr_t low, uintptr_t high)
{
	thread->stack_low = low;
	thread->stack_high = high;
	// The program may have put a guard page of its own at the bottom.
	thread->stack_safe_low = high - (high - low) / 2;
	if (low)
		return;
	// The stack may be a small part of a larger mapping, so only the part that the thread is
	// using is known to be readable.
	struct tk_own_mapping mapping = tk_maps_find(high - 1);
	thread->stack_low = mapping.end ? mapping.start : high;
	thread->stack_safe_low = thread->stack_high =
		TK_MAX(TK_MIN(high + CLONE_ARGUMENT_BYTES, mapping.end), high);
}

void tk_thread_lock(struct tk_agent_thread *thread)
{
	while (atomic_exchange(&thread->locked, true))
		tk_syscall(SYS_sched_yield);
}

void tk_thread_unlock(struct tk_agent_thread *thread)
{
	thread->locked = false;
}

void tk_thread_take_as_own(struct tk_agent_thread *thread)
{
	thread->joined = true;
	if (thread->has_own_tls)
		tk_this_thread = thread;
}
