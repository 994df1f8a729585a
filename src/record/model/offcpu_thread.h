// What the model knows of one thread's time off the CPU, and how that reaches the profile.
#pragma once

#include "record/model/call_sites.h"
#include "record/model/polled_waits.h"
#include "record/model/recording.h"

// What /proc showed of a thread at one moment.
struct tk_thread_state {
	// The scheduler's counts.
	uint64_t running_ns;
	uint64_t ready_ns;
	uint64_t timeslices;
	// These are as in struct tk_reading.
	tk_stack_id wait;
	bool stayed_runnable;
	bool idle;
	bool polls;
	struct tk_seen_wait seen;
	// A wait that may be an event loop's, and that no agent has logged as such.
	enum {
		TK_IN_NO_LOOP_CALL,
		TK_IN_POLL_CALL,
		TK_IN_FUTEX_CALL,
	} loop_call;
	int64_t sp; // Of that call; 0 if it is not known.
};

struct tk_offcpu_thread {
	struct tk_offcpu_time time;
	struct tk_polled_waits waits;
	struct tk_call_sites sites;
	tk_stack_id last_wait_stack; // Of the last timed wait that came with one.
	int64_t last_call_ns;        // When the agent last logged the start or end of a poll call.
	int64_t ready_origin_ns;     // What the kernel had counted before its start; -1 if unknown.
	bool in_seen_call;           // Its last reading found it in TK_IN_POLL_CALL.
	bool knows_sleeps;           // The thread has reported its final count of sleeps.
};

// A running sample further off than this says nothing of where a thread was kept from the CPU.
#define TK_NEIGHBOURING_NS INT64_C(100000000)

void tk_offcpu_thread_begin(struct tk_recording *recording, struct tk_recorded_thread *thread);
// Its row has its end, and all its CPU time is charged.
void tk_offcpu_thread_end(struct tk_recording *recording, struct tk_recorded_thread *thread);

void tk_offcpu_thread_add_state(struct tk_recording *recording, struct tk_recorded_thread *thread,
				const struct tk_thread_state *state, int64_t time_ns);
// If the thread was last seen waiting, it still was at that time.
void tk_offcpu_thread_extend_wait(struct tk_offcpu_thread *offcpu, int64_t time_ns);

// Adds to the profile the samples up to `until_ns`. Later readings may yet correct the rest.
void tk_offcpu_thread_flush(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t until_ns);

// See record/output/rotation.h.
void tk_offcpu_thread_remap(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    struct tk_copier *copier);

TK_INLINE const struct tk_reading *tk_last_reading(const struct tk_recorded_thread *thread)
{
	return tk_offcpu_time_last(&thread->offcpu->time);
}
