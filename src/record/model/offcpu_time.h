// Turns readings of one thread into samples of the time that it spent off the CPU.
//
// A reading is what /proc showed at one moment: the scheduler's counts and, if the thread was
// waiting, its stack. The counts say how much time was spent ready and asleep, and the stacks say
// where, so a thread's four states always add up to its life. The counts of a thread that is not
// waiting lag behind, so a reading is settled only once later ones have corrected it.
#pragma once

#include "profile/samples.h"
#include "record/model/wait_target.h"

// What a reading shows of a wait, beside its stack.
struct tk_seen_wait {
	struct tk_wait_target target;
	int64_t timed_since_ns; // Its start, if the agent is timing it; otherwise 0.
};

// Times are whole microseconds, and amounts count from the thread's start.
struct tk_reading {
	int64_t time_ns;
	int64_t ready_ns;
	int64_t asleep_ns;    // What is left of its life after running and ready; never too little.
	uint64_t timeslices;  // How often it has been given a CPU.
	tk_stack_id wait;     // None if it was running or ready.
	tk_stack_id ran;      // The running sample next to it; may be none.
	bool stayed_runnable; // It was running or ready at the last reading too, and has not slept.
	int64_t queued_ns;    // Its present wait for a CPU, so far. tk_offcpu_time_add() sets it.
	bool idle;            // The program has said that this wait is for work.
	bool after_stall;     // The recorder was held up since the last reading.
	bool polls;           // The wait is in a call that the agent times.
	struct tk_seen_wait seen;
};

// One or more calls that may wait, with one stack, that the agent has timed.
struct tk_timed_calls {
	int64_t start_ns;
	int64_t end_ns;    // TK_STILL_IN_CALL until it returns.
	int64_t inside_ns; // For several calls, their sum.
	uint32_t count;
	tk_stack_id stack;
	bool idle;
	// For a single wait, these may be set. From `woken_ns` on, it was waiting for a CPU.
	struct tk_wait_target target;
	int64_t woken_ns;
};

#define TK_STILL_IN_CALL INT64_MAX

// The last time that the recorder was held up.
struct tk_stall {
	int64_t start_ns;
	int64_t end_ns;
};

// Whether it took most of the time between two readings.
TK_INLINE bool tk_stall_fills(struct tk_stall stall, int64_t from_ns, int64_t to_ns)
{
	return 2 * (TK_MIN(stall.end_ns, to_ns) - TK_MAX(stall.start_ns, from_ns)) >
	       to_ns - from_ns;
}

struct tk_weighed_sample {
	struct tk_sample sample;
	int64_t weight_ns;
};

// Time between two readings that was given to the wait that one of them saw.
struct tk_seen_span {
	struct tk_seen_wait wait;
	uint64_t timeslices; // The reading's.
	int64_t start_ns;
	int64_t end_ns;
	int64_t since_ns; // The two readings' times.
	int64_t until_ns;
	bool is_scattered; // The thread waited more than once in it.
};

struct tk_offcpu_time {
	// The caller appends these in order of time, the readings through tk_offcpu_time_add().
	TK_ARRAY(struct tk_reading) readings; // The first is settled.
	TK_ARRAY(struct tk_timed_calls) calls;
	// The caller sets these before it settles.
	tk_stack_id unsampled;  // For time that no reading explains.
	uint64_t sleeps;        // How often the thread has given up the CPU of its own accord.
	int64_t least_ready_ns; // What is known of its whole life, beside the readings. Used when
				// it ends.
	// The caller takes these after it settles.
	TK_ARRAY(struct tk_weighed_sample) samples;
	TK_ARRAY(struct tk_seen_span) spans;
	int64_t blind_ns; // Time asleep that is unsampled because the recorder was held up.

	int64_t asleep_charged_ns;
	int64_t ready_charged_ns;
	int64_t balanced_ns;     // The last time at which all sleep had been assigned to a stack.
	struct tk_reading brief; // The last wait that was over by the next reading.
	uint64_t sleeps_explained;
	int64_t missed_until_ns; // Up to here, it may have slept unseen.
};

void tk_offcpu_time_open(struct tk_offcpu_time *offcpu, int64_t start_ns);
void tk_offcpu_time_release(struct tk_offcpu_time *offcpu);

void tk_offcpu_time_add(struct tk_offcpu_time *offcpu, struct tk_reading reading);

TK_INLINE struct tk_reading *tk_offcpu_time_last(const struct tk_offcpu_time *offcpu)
{
	return &offcpu->readings.items[offcpu->readings.count - 1];
}

// Adds calls that are over, unless they overlap those that it has.
void tk_offcpu_time_add_calls(struct tk_offcpu_time *offcpu, struct tk_timed_calls calls);

// Makes samples of the time up to the last reading that is no later than `until_ns`.
void tk_offcpu_time_settle(struct tk_offcpu_time *offcpu, int64_t until_ns);

// Makes samples of all the time up to `end_ns`, of which `off_cpu_ns` was spent off the CPU.
void tk_offcpu_time_close(struct tk_offcpu_time *offcpu, int64_t end_ns, int64_t off_cpu_ns,
			  struct tk_stall stall);
