// What the agent keeps for each thread.
#pragma once

#include <signal.h>

#include "agent/session/session.h"
#include "agent/session/thread_labels.h"
#include "agent/session/thread_waits.h"
#include "runtimes/mixed_walk.h"
#include "unwind/backoff.h"

enum {
	// Each takes three of the 65,530 mappings that a process may have by default.
	TK_MAX_THREADS = 4096,
	// No program would choose this size, so a handler can tell that its stack is the agent's.
	TK_SIGNAL_STACK_BYTES = 128 * 1024 - 1216,
};

// What a new thread needs to go on from the system call that made it.
struct tk_cloned_start {
	struct tk_syscall call;
	uint64_t mask;
	uintptr_t stack_low; // 0 if it is not known.
	uintptr_t stack_high;
};

// The agent's signals that the program believes blocked, and the others that were really blocked
// with them. See signals/mask.h.
struct tk_believed_mask {
	uint64_t blocked;
	uint64_t blocked_with;
};

// Its calls of poll, select and epoll_wait: see threads/calls.h.
struct tk_thread_calls {
	// Of the last call that was logged.
	uint64_t hash; // 0 if the recorder may not know its stack.
	uint64_t time_ns;
	uintptr_t sp;
	uintptr_t caller;
	uint32_t depth;

	bool lost;
	bool idle;
	_Atomic bool writing;
};

// See stacks/runtimes.h. Zeroed for each new thread.
struct tk_thread_runtimes {
	struct tk_kept_words kept;
	uint32_t name;      // The number of the name that a runtime has for the thread, or 0.
	uint64_t name_sent; // The last such number that was sent, under the session's number.
};

// Its sampled allocations: see heap/blocks.c.
struct tk_thread_heap {
	uint64_t paid_until_ns; // The time by which it will have earned its samples so far.
	uint64_t stuck_tail;    // 1 more than the event ring's tail when it last gave up waiting.
	// The outer frames of the last that was sent, outermost first, and in which session.
	uint32_t session;
	uint32_t depth;
	uint64_t frame_keys[TK_MOST_KEPT_FRAMES];
};

// It lies just above the thread's signal stack, and is pooled together with that and its slot.
struct tk_agent_thread {
	// These last as long as the process.
	uint32_t index;
	_Atomic uint32_t next_free;
	struct tk_slot *slot;
	_Atomic uint32_t slot_session; // The session whose memory `slot` maps.
	struct tk_ring_writer samples;
	struct tk_ring_writer events;
	struct tk_ring_writer polls;
	char **exec_room; // For the environment of a program that it starts.
	size_t exec_room_bytes;

	// What pthread_create was asked to run.
	void *(*routine)(void *);
	void *argument;
	size_t stack_bytes; // 0 if it is not known.
	uint64_t created_ns;
	struct tk_cloned_start start;
	_Atomic bool starting; // From clone until the thread runs.
	bool has_own_tls;      // glibc made it, so it can use errno and tk_this_thread.
	struct tk_agent_thread
		*prepared; // For the thread that its pthread_create is about to make.

	struct tk_believed_mask mask;
	struct tk_believed_mask mask_outside_handler; // It counts again once `mask` has lapsed.
	bool blocks_all; // Every signal is really blocked, by its last call of rt_sigprocmask.
	// These two describe its child of vfork, which runs with this same state.
	pid_t child_with_real_mask;
	int confined_child; // The kernel clears it when that child has gone.

	// For threads that are older than the recording: see late.c and join.h.
	_Atomic bool locked;
	_Atomic bool joined;    // The thread knows of this state, and has its signal stack.
	_Atomic bool must_join; // It has yet to do its part in this recording.
	bool is_adopted;
	bool lacks_perf; // Ticks serve it alone.

	_Atomic pid_t tid;        // 0 while it is in the pool.
	_Atomic int timer;        // -1 for none.
	uintptr_t stack_low;      // A stack pointer from here up is on the thread's own stack.
	uintptr_t stack_safe_low; // From here up it can be read, wherever the stack pointer is.
	uintptr_t stack_high;
	stack_t program_signal_stack; // What the program believes sigaltstack to hold.
	struct tk_thread_runtimes runtimes;
	uint32_t entry_depth;
	uint64_t entry[TK_MAX_BASE_DEPTH]; // Innermost frame first.

	// While `armed`, the sample ring and these fields belong to the signal handler.
	_Atomic bool armed;
	uint32_t depth; // Of the last stack sent.
	uint32_t skipped;
	uint64_t cpu_ns;
	// One for each timer. With one between them, the perf event's samples would suppress most
	// ticks at a high rate.
	struct tk_backoff trap_backoff;
	struct tk_backoff tick_backoff;

	uint64_t cpu_at_close_ns; // Its CPU clock when the perf event was closed: see
				  // signals/trap.c.

	_Atomic bool writing_event;
	uint64_t spans; // How many have been opened, in all the threads that it has served.
	struct tk_thread_labels labels;
	struct tk_thread_calls calls;
	struct tk_thread_heap heap;
	struct tk_thread_waits waits;
	// These two are last, since most of their pages stay untouched.
	struct tk_stack_cache stack_cache;
	struct tk_descriptor_cache descriptors;
};

// NULL in a thread that the agent does not know.
extern __thread struct tk_agent_thread *tk_this_thread __attribute__((tls_model("initial-exec")));

TK_INLINE char *tk_signal_stack_of(const struct tk_agent_thread *thread)
{
	return (char *)thread - TK_SIGNAL_STACK_BYTES;
}

TK_INLINE struct tk_agent_thread *tk_thread_of_signal_stack(const stack_t *stack)
{
	if (stack->ss_size != TK_SIGNAL_STACK_BYTES)
		return NULL;
	return (struct tk_agent_thread *)((char *)stack->ss_sp + TK_SIGNAL_STACK_BYTES);
}

// For a signal handler, which cannot trust thread-local storage: raw clone may share or omit it.
TK_INLINE struct tk_agent_thread *tk_thread_of_context(const ucontext_t *context)
{
	return tk_thread_of_signal_stack(&context->uc_stack);
}

// The program has made a thread by a bare clone, or has moved a thread pointer.
extern _Atomic bool tk_threads_may_lack_own_tls;
// Some thread's `confined_child` has been set.
extern _Atomic bool tk_had_confined_child;

// The calling thread's state, or NULL, for an interceptor.
TK_INLINE struct tk_agent_thread *tk_thread_of_caller(void)
{
	if (TK_LIKELY(!tk_threads_may_lack_own_tls) || tk_call_is_forbidden(SYS_sigaltstack))
		return tk_this_thread;
	stack_t stack = {0};
	tk_syscall(SYS_sigaltstack, NULL, &stack);
	return tk_thread_of_signal_stack(&stack);
}

// Whether a thread that is created now is to have a state.
TK_INLINE bool tk_threads_are_wanted(void)
{
	return tk_recording() && !tk_session.shared->stopped &&
	       !tk_call_is_forbidden(SYS_sigaltstack) && !tk_call_is_forbidden(SYS_gettid);
}

// The start of the page after the one that holds `address`.
TK_INLINE uintptr_t tk_page_end(uintptr_t address)
{
	return (address | (TK_PAGE_BYTES - 1)) + 1;
}

// The calling thread's stack ends at `high`. `low` may be unknown, and 0.
void tk_thread_set_stack(struct tk_agent_thread *thread, uintptr_t low, uintptr_t high);
void tk_thread_find_main_stack(struct tk_agent_thread *thread);

// Keeps a thread's end and its adoption apart. Nothing waits while it holds this.
void tk_thread_lock(struct tk_agent_thread *thread);
void tk_thread_unlock(struct tk_agent_thread *thread);

// Makes it the calling thread's state. Safe in a signal handler.
void tk_thread_take_as_own(struct tk_agent_thread *thread);
