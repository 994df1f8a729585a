// What sources tell the model. The model makes no system call, so a list of events always gives the
// same profile, and it does not care which source an event came from.
#pragma once

#include "record/model/counters.h"
#include "record/model/kernel_stacks.h"
#include "record/model/poll_calls.h"
#include "record/model/suspended.h"
#include "record/model/timed_waits.h"

enum tk_event_kind {
	// A process or thread has begun. It is harmless to report one that is known already.
	TK_EVENT_FORK,
	// The process has begun to run another program, and only its main thread is left.
	TK_EVENT_EXEC,
	TK_EVENT_THREAD_EXIT,
	TK_EVENT_RENAME,
	TK_EVENT_ENTRY,   // Gives the stack at which the thread's own code starts.
	TK_EVENT_IS_MAIN, // A runtime runs the program's main function on this thread.
	TK_EVENT_SWITCH_IN,
	TK_EVENT_SWITCH_OUT,
	TK_EVENT_SAMPLE,
	// A sampled block has been freed. It needs no thread, and may arrive before the sample.
	TK_EVENT_FREE,
	// A stack of the kernel's, for a sample that is still to come. It needs only `tid`.
	TK_EVENT_KERNEL_STACK,
	// Perf records were dropped. It concerns every thread.
	TK_EVENT_GAP,
	TK_EVENT_MARKER,
	// These come from polling /proc.
	TK_EVENT_STATE,
	TK_EVENT_STILL_WAITING, // It has not run since its last state.
	TK_EVENT_LOCK_HOLDER,   // Of the lock that it is waiting for.
	TK_EVENT_SLEEP_COUNT,
	TK_EVENT_STALL, // The recorder was held up until this time. It needs no process.
	// These come from an agent.
	TK_EVENT_WAIT, // Its time is the wait's end.
	TK_EVENT_WAKE,
	TK_EVENT_POLL_ENTER,
	TK_EVENT_POLL_LEAVE,
	TK_EVENT_POLLS_LOST,
	TK_EVENT_IDLE_BEGIN,
	TK_EVENT_IDLE_END,
	// These concern a process, and need no thread.
	TK_EVENT_COUNTER,
	TK_EVENT_SUSPENSION,
	TK_EVENT_TITLE,
	TK_EVENT_WAIT_STATUS, // It must come before the process is ended.
	// Something could not be recorded. It needs no process.
	TK_EVENT_LOSS,
};

// What took a sample, which decides how it is weighed. See record/model/cpu_time.h.
enum tk_timer {
	TK_TIMER_AGENT_PERF,  // Uses `periods`.
	TK_TIMER_USER_TICK,   // Has no stack.
	TK_TIMER_KERNEL_TICK, // Uses `clock_ns`, as all ticks do.
	TK_TIMER_LONE_TICK,   // Also uses `stayed_awake`.
	TK_TIMER_PERF,        // Uses `most_ns`, and the thread's context switches.
	TK_TIMER_PTRACE,      // Uses `most_ns` and `clock_ns`.
};

struct tk_event {
	enum tk_event_kind kind;
	int64_t time_ns;
	pid_t pid;
	pid_t tid;
	// In place of those two, if the source has looked it up already. Not for TK_EVENT_FORK.
	struct tk_recorded_thread *thread;
	struct tk_recorded_process *process; // The same, for an event that needs no thread.
	union {
		struct {
			pid_t parent_pid;
			pid_t parent_tid;
		} fork;
		struct {
			const char *name;
			// The caller was not the main thread. It takes that one's id, and keeps its
			// own clock, which read `clock_ns`.
			bool from_other_thread;
			uint64_t clock_ns;
		} exec;
		struct {
			// Another thread is about to take its id by exec, so recent readings of its
			// clock may have been that one's.
			bool loses_id;
		} exit;
		struct {
			const char *name;
		} rename;
		struct {
			bool preempted;
		} switch_out;
		struct {
			enum tk_timer timer;
			tk_stack_id stack;
			uint64_t clock_ns; // The thread's CPU clock.
			// With TK_TIMER_PERF that may be 0. If not, the clock read at least
			// `clock_ns`, and at most this much more.
			int64_t clock_error_ns;
			int64_t most_ns; // The most that the sample can stand for.
			uint32_t periods;
			bool stayed_awake;
			// Of a tick. In the kernel, it also uses `stayed_awake`. See
			// record/model/kernel_stacks.h.
			enum tk_kernel_entry entry;
			uint32_t site;

			// 0 for CPU time, which `timer` weighs. Any other is from
			// tk_recording_stream(), and uses only `stack` and what follows.
			uint32_t stream;
			uint64_t size; // The block's bytes, or the events since the last sample.
			double weight; // 1 over the chance that it was sampled.
			// A number that no other block of this stream and program has, or 0 if the
			// block is not followed to its free.
			uint64_t block;
			// If it is what is left of a mapping, that mapping's `block`.
			uint64_t rest_of;
		} sample;
		struct {
			uint32_t stream;
			uint64_t block;
		} free;
		struct {
			uint32_t site;
			const tk_frame_id *frames; // The outermost first.
			size_t count;
		} kernel_stack;
		struct {
			struct tk_marker marker;       // With its own times.
			const struct tk_field *fields; // As many as it has.
		} marker;
		tk_stack_id entry;
		const struct tk_thread_state *state;
		uint32_t holder; // A thread's row, or TK_NONE.
		struct {
			uint64_t count; // Times that it gave up the CPU; UINT64_MAX if unknown.
			bool is_final;  // The thread itself has said so, as it exited.
		} sleeps;
		int64_t stall_start_ns;
		const struct tk_logged_wait *wait;
		struct {
			uint64_t key; // These are as in struct tk_seen_wake.
			tk_stack_id stack;
			uint32_t count;
			bool corrects;
		} wake;
		struct tk_poll_call_start poll;
		struct tk_counter_reading counter;
		struct tk_suspension suspension; // With its own times.
		struct {
			const char *text;
		} title;
		struct {
			int status;         // As wait(2) gives it.
			const char *signal; // Describes the signal that killed it, or is NULL.
		} wait_status;
		struct {
			uint64_t samples;
			uint64_t markers;   // And counter points.
			uint64_t waits;     // And wakes.
			uint64_t throttles; // Times that the kernel held samples back.
			bool perhaps_processes;
		} loss;
	};
};

// Gives a zeroed recording its profile, and makes it ready for events.
void tk_model_begin(struct tk_recording *recording, const struct tk_task_hooks *hooks,
		    int64_t interval_ns, int64_t jank_ns);
// All processes must have ended.
void tk_model_release(struct tk_recording *recording);

// Adds to the profile the time off the CPU up to `samples_ns`, and the waits that ended by
// `waits_ns`. All events up to then must have been applied.
void tk_model_flush(struct tk_recording *recording, int64_t samples_ns, int64_t waits_ns);

// Returns the thread that the event is about. That is NULL if it has ended, or is not known, in
// which case the event is ignored.
struct tk_recorded_thread *tk_model_apply(struct tk_recording *recording,
					  const struct tk_event *event);

// A thread that is the last of its process has taken the main thread's id by calling exec. Returns
// the main thread, which carries on its clock.
struct tk_recorded_thread *tk_model_pass_main_id(struct tk_recording *recording,
						 struct tk_recorded_thread *caller,
						 int64_t time_ns);

#define TK_REPORT_LOSS(recording, ...) \
	tk_model_apply(recording, &(struct tk_event){TK_EVENT_LOSS, .loss = {__VA_ARGS__}})

// An event about a thread that the source has looked up.
#define TK_REPORT(recording, event_kind, of_thread, ...) \
	tk_model_apply(recording,                        \
		       &(struct tk_event){event_kind, .thread = (of_thread), __VA_ARGS__})
