// What the recorder keeps in order to poll threads. For this folder alone.
#pragma once

#include "record/model/offcpu_thread.h"
#include "record/names/remote_stacks.h"

// CPU time that the recorder may spend on readings.
struct tk_poll_budget {
	int64_t left_ns;
	int64_t earned_until_ns;
};

struct tk_load {
	int64_t since_ns;
	int64_t used_ns; // The polled threads' CPU time since then.
	bool is_full;    // Before that, they kept every CPU busy.
};

struct tk_offcpu {
	struct tk_poll_budget busy;    // For threads that use the CPU, and main threads.
	struct tk_poll_budget resting; // For the others.
	int64_t due_ns;                // When the next reading is wanted.
	bool eager;                    // Otherwise readings wait for the recorder's next round.
	int64_t round_ns;              // When the last round was.
	struct tk_load load;
	int64_t full_round_ns; // When resting threads were last checked on too.
	size_t files_open;
};

struct tk_polled_process {
	struct tk_address_space *space;
	clockid_t clock; // Its CPU clock; 0 if there is none.
	// What that clock has beyond the clocks of the threads that are polled: the time of those
	// that have ended. While it stays so, none of the threads that were waiting has run.
	int64_t others_ns;
	int64_t quiet_ns;                           // When that was last seen.
	int64_t active_ns;                          // When it was last seen not to be so.
	TK_ARRAY(struct tk_recorded_thread *) busy; // Not to be used while `threads_changed`.
	bool threads_changed;
	bool some_woke;
	bool told_hidden;
};

struct tk_polled_thread {
	struct tk_remote_thread remote;
	const struct tk_slot *slot; // The thread's, as of the last reading.
	uint64_t timed_start;       // From tk_timed_wait_start(), at the last reading.
	uint64_t mutex; // The futex of the last reading's wait, if that may be a mutex; or 0.
	struct tk_schedstat counts; // As of the last reading.
	int64_t process_ns;         // A reading of its process's clock, no later than that.
	int64_t read_ns;            // -1 before the first reading.
	int64_t changed_ns;         // When it was last seen to have run.
	int64_t untimed_wait_ns;    // When it was last seen in a wait that the agent does not time.
	int64_t recent_cpu_ns;      // Halved at each flush.
	bool waiting;               // At the last reading.
	bool ran_since_flush;
	bool gone;
};
