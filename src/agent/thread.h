// What the agent keeps for each thread, and a thread's way into and out of a recording.
#pragma once

#include <signal.h>

#include "agent/api/labels.h"
#include "agent/calls.h"
#include "agent/session.h"
#include "unwind/rest.h"

enum {
	// No program would choose this size, so a handler can tell that its stack is the agent's.
	TK_SIGNAL_STACK_BYTES = 128 * 1024 - 1216,
};

// It lies just above the thread's signal stack, and is pooled together with that and its slot.
struct tk_agent_thread {
	// These last as long as the process.
	uint32_t index;
	_Atomic uint32_t next_free;
	struct tk_slot *slot;
	_Atomic uint32_t slot_session; // The session whose memory `slot` maps.
	uint64_t *stack;               // The last stack sent, innermost frame first.
	uint64_t *spare_stack;

	// What pthread_create was asked to run.
	void *(*routine)(void *);
	void *argument;
	size_t stack_bytes;
	uint64_t created_ns;
	bool trap_blocked;

	_Atomic bool starting; // From pthread_create until the thread runs.

	// For threads that are older than the recording: see late.c and join.h.
	_Atomic bool locked;
	_Atomic bool joined;    // The thread knows of this state, and has its signal stack.
	_Atomic bool must_join; // It has yet to do its part in this recording.
	bool lacks_perf;        // Ticks serve it alone.

	_Atomic pid_t tid; // 0 while it is in the pool.
	_Atomic int timer; // -1 for none.
	unsigned exit_rounds;
	uintptr_t stack_low;      // A stack pointer from here up is on the thread's own stack.
	uintptr_t stack_safe_low; // From here up it can be read, wherever the stack pointer is.
	uintptr_t stack_high;
	stack_t program_signal_stack;  // What the program believes sigaltstack to hold.
	_Atomic uintptr_t java_thread; // HotSpot's JavaThread, or 0.
	uint32_t entry_depth;
	uint64_t entry[TK_MAX_BASE_DEPTH]; // Innermost frame first.

	// While `armed`, the sample ring and these fields belong to the signal handler.
	_Atomic bool armed;
	uint32_t depth; // Of `stack`.
	uint32_t skipped;
	uint64_t cpu_ns;
	// Apart, or at a high rate the rests between traps would swallow most ticks.
	struct tk_rest trap_rest;
	struct tk_rest tick_rest;
	_Atomic uint32_t traps;

	_Atomic bool writing_event;
	uint64_t spans; // How many have been opened, in all the threads that it has served.
	struct tk_thread_labels labels;
	struct tk_thread_calls calls;
};

// NULL in a thread that the agent does not know.
extern __thread struct tk_agent_thread *tk_this_thread __attribute__((tls_model("initial-exec")));

TK_INLINE char *tk_signal_stack_of(const struct tk_agent_thread *thread)
{
	return (char *)thread - TK_SIGNAL_STACK_BYTES;
}

// For a signal handler, which cannot trust thread-local storage: raw clone may share or omit it.
TK_INLINE struct tk_agent_thread *tk_thread_of_context(const ucontext_t *context)
{
	if (context->uc_stack.ss_size != TK_SIGNAL_STACK_BYTES)
		return NULL;
	return (struct tk_agent_thread *)((char *)context->uc_stack.ss_sp + TK_SIGNAL_STACK_BYTES);
}

// Gives the calling thread `thread`, from the pool, and begins to sample it. `stack_bytes` is set.
void tk_thread_attach(struct tk_agent_thread *thread);
// The same for the thread that starts a session, which may have been in an earlier one.
void tk_thread_attach_current(bool adopted);

// Keeps a thread's end and its adoption apart. Nothing waits while it holds this.
void tk_thread_lock(struct tk_agent_thread *thread);
void tk_thread_unlock(struct tk_agent_thread *thread);
// Begins to sample another thread, whose state is locked and has its id and stack.
void tk_thread_adopt(struct tk_agent_thread *thread);
void tk_thread_find_main_stack(struct tk_agent_thread *thread);
// These two are for the adopted thread itself, and are safe in a signal handler.
void tk_thread_take_as_own(struct tk_agent_thread *thread);
void tk_thread_recall_entry(struct tk_agent_thread *thread, const ucontext_t *context);

// Tells the recorder that the calling thread's own code starts at `function`, which the caller is
// about to run.
void tk_thread_note_entry(const void *function);

// Saves every thread's CPU clock, before an exit, exec or stop takes the chance away.
void tk_threads_note_end(void);
void tk_threads_stop_timers(void);
// In a child of fork.
void tk_threads_forget_others(void);
