// Times the calls in which a thread may wait.
//
//	struct tk_timed_wait wait;
//	tk_wait_begin(&wait, tk_waits_thread(), function, (struct tk_waited){TK_WAITED_TIMER});
//	int result = function(...);
//	tk_wait_end(&wait, TK_SHORTEST_SLEEP_NS);
//
// A call that is left by cancellation or longjmp needs no cleaning up. Nothing here changes errno,
// and all but the last two functions may be called from an interceptor.
#pragma once

#include "agent/system/clock.h"
#include "agent/waits/log.h"

// A shorter call is taken not to have slept, unless its result shows that it did.
#define TK_SHORTEST_SLEEP_NS UINT64_C(20000)
// For a call whose result shows that it did not.
#define TK_DID_NOT_SLEEP UINT64_MAX

TK_INLINE void tk_wait_begin_at(struct tk_timed_wait *wait, struct tk_agent_thread *thread,
				const void *function, struct tk_waited on, uint64_t now_ns)
{
	if (TK_UNLIKELY(thread->waits.named_as) && on.type <= TK_WAITED_SEMAPHORE) {
		on.named_as = thread->waits.named_as;
		on.identity = thread->waits.identity;
	}
	// Setting it whole would clear it first with a slow string instruction.
	wait->thread = thread;
	wait->origin = tk_origin_here(function);
	wait->on = on;
	wait->start_ns = now_ns;
	wait->end_ns = 0;
	wait->fd = -1;
	wait->flags = 0;
	struct tk_current_wait *current = &thread->slot->wait;
	current->on = on;
	current->sp = wait->origin.registers.sp;
	atomic_store_explicit(&current->start_ns, now_ns, memory_order_release);
}

// `thread` may be NULL.
TK_INLINE void tk_wait_begin(struct tk_timed_wait *wait, struct tk_agent_thread *thread,
			     const void *function, struct tk_waited on)
{
	wait->thread = NULL;
	wait->flags = 0;
	if (thread)
		tk_wait_begin_at(wait, thread, function, on, tk_now_ns());
}

// Returns the length of the call, or 0 if it is not to be logged. Its `end_ns` may be set already.
uint64_t tk_wait_stop(struct tk_timed_wait *wait);
// Logs a call that has been stopped, or adds it to a series.
void tk_wait_log(const struct tk_timed_wait *wait);

// Both of those, if the call took at least `shortest_ns`.
TK_INLINE void tk_wait_end(struct tk_timed_wait *wait, uint64_t shortest_ns)
{
	if (wait->thread && shortest_ns == TK_DID_NOT_SLEEP)
		wait->end_ns = wait->start_ns;
	if (wait->thread && tk_wait_stop(wait) >= TK_MAX(shortest_ns, UINT64_C(1)))
		tk_wait_log(wait);
}

// Notes how the call ended. `error` is its errno, or 0.
TK_INLINE void tk_wait_note_error(struct tk_timed_wait *wait, int error)
{
	wait->flags |= error == EINTR ? TK_WAIT_INTERRUPTED : 0;
	wait->flags |= error == ETIMEDOUT ? TK_WAIT_EXPIRED : 0;
}

// For a runtime that builds its own locks. Until tk_waits_end_name(), the calling thread's waits on
// futexes, condition variables and semaphores are for one object of the runtime's. `type` is
// TK_WAITED_MUTEX, _MONITOR or _JAVA_LOCK, and `name` is copied.
void tk_waits_name(enum tk_waited_type type, uint64_t identity, const char *name);
void tk_waits_end_name(void);

// A runtime that builds its waits from condition variables and semaphores can have these called
// around each, to name it or mark it.
struct tk_wait_observer {
	// It may change what the wait is for, and set `*start_ns` to when an earlier call began it.
	// With true, `after` is called.
	bool (*before)(struct tk_waited *on, uint64_t *start_ns, uintptr_t caller);
	// `error` is the call's errno, or 0. With true, another call goes on with the same wait,
	// and this one is not logged.
	bool (*after)(int error);
};

// May be NULL. Once it is set, it stays.
extern const struct tk_wait_observer *_Atomic tk_wait_observer;
