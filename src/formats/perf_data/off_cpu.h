// Turns the context switches in perf.data into waits.
//
// A thread is off the CPU from a switch out to the next switch in. Those are told by switch records
// (`perf record --switch-events`), or by sched:sched_switch if the whole machine was recorded. The
// wait's stack is that of the sample, if any, that the switch out caused.
#pragma once

#include "formats/perf_data/tasks.h"

struct tk_off_cpu_thread {
	bool is_off;
	bool has_state;        // A tracepoint has told whether it is ready.
	bool has_record;       // The record of its switch out has come.
	struct tk_sample wait; // Without its duration.
	int64_t woken_ns;      // 0 until it is.
};

struct tk_off_cpu_wait {
	struct tk_perfdata_thread *thread;
	struct tk_sample sample;
};

// Zeroed, it is empty.
struct tk_off_cpu {
	// With simpleperf's first --trace-offcpu, a thread's next sample is all that tells of its
	// return.
	bool ends_at_next_sample;
	bool has_switch_records;
	TK_ARRAY(struct tk_off_cpu_thread) threads; // By index.
	TK_ARRAY(struct tk_off_cpu_wait) waits;
	uint64_t without_end;
};

void tk_off_cpu_release(struct tk_off_cpu *off_cpu);

// Any sample shows that its thread is running.
void tk_off_cpu_note_sample(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			    int64_t time_ns);
// A sample that the switch out caused. `wait.state` is running if the event does not tell.
void tk_off_cpu_note_switch_sample(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
				   struct tk_sample wait);
void tk_off_cpu_read_switch(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			    const struct tk_perf_record *record);
// These two accept NULL.
void tk_off_cpu_note_wake_up(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			     int64_t time_ns);
void tk_off_cpu_note_switch_in(struct tk_off_cpu *off_cpu, struct tk_perfdata_thread *thread,
			       int64_t time_ns);

// Ends the waits that last to `end_ns`. If the file tells the end of too few, it drops them all.
void tk_off_cpu_end(struct tk_off_cpu *off_cpu, struct tk_perfdata_tasks *tasks, int64_t end_ns);
// Marks the waits of Android's threads for a message or a job as idle.
void tk_off_cpu_find_android_idle(struct tk_off_cpu *off_cpu, const struct tk_profile *profile);
// Adds the waits to the profile, whose values must be set.
void tk_off_cpu_add_waits(const struct tk_off_cpu *off_cpu, struct tk_perfdata_tasks *tasks);
