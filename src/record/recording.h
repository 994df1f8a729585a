// What all parts of the recorder share: the profile being built, and the processes and threads that
// are being followed. Everything that comes from a process is checked before it gets here.
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "profile/profile.h"
#include "profile/thread_filter.h"
#include "record/ledger.h"
#include "record/outside/thread_state.h"
#include "stacks/symbolizer.h"
#include "wire/settings.h"

struct tk_recording {
	struct tk_profile *profile;
	struct tk_symbolizer *symbolizer;
	struct tk_waits *waits;
	struct tk_thread_filter *thread_filter; // NULL takes every thread.
	bool filter_matched;
	struct tk_outside *outside;
	struct tk_settings settings;
	int64_t origin_ns; // CLOCK_MONOTONIC at the profile's time 0.
	int64_t now_ns;    // On the profile's clock, as of this round of the recorder's.
	int64_t tick_ns;   // See struct tk_ledger.

	TK_ARRAY(struct tk_recorded_process *) processes; // Those that are alive.
	TK_ARRAY(struct tk_generated *) generated;        // See record/names/generated.h.
	uint64_t samples;
	uint64_t threads_missed;
	uint64_t execs_missed;
	uint64_t oom_kills; // Those that are accounted for. See record/fate.h.
	bool paused;        // What happens meanwhile is dropped, so it need not be looked at.
};

struct tk_recorded_process {
	uint32_t row; // In the profile.
	pid_t pid;    // As the recorder numbers it.
	pid_t own_pid;
	int pid_fd; // -1 if it had gone before it could be opened.
	bool gone;
	bool attached; // The user named it by its id.
	uint64_t image_id;
	size_t rounds;
	struct tk_generated *generated;
	struct tk_process_counters *counters;
	struct tk_watched_process *watched;   // See record/waits.
	struct tk_followed_process *followed; // See record/outside; NULL if it has an agent.
	struct tk_image *image;               // NULL if its program has no agent.
	TK_ARRAY(struct tk_recorded_thread *) threads; // Those that are alive.
};

struct tk_recorded_thread {
	uint32_t row;
	struct tk_recorded_process *process;
	pid_t tid; // As the recorder numbers it; 0 if that is not known.
	pid_t own_tid;
	tk_string_id first_name;
	bool has_given_name; // From the program, which the kernel's short name must not replace.
	tk_stack_id entry;   // Where its own code starts; may be none.

	int64_t cpu_origin_ns; // Its CPU clock when the recording of it began.
	int64_t final_cpu_ns;  // The latest reading of that clock, by anyone.
	struct tk_ledger ledger;
	// The last reading of how often it has slept. See tk_thread_stayed_awake().
	struct {
		int64_t read_ns;
		uint64_t count;
		bool unchanged;
	} sleeps;
	struct tk_watched_thread *watched;
	struct tk_outside_thread outside;
	struct tk_slot *slot; // In its image's shared memory; NULL if it has no agent.
	int64_t settled_ns;   // When the ledger was last seen to have no shortfall.
};

// A time from a process, on the profile's clock: in whole microseconds, and not in the future.
int64_t tk_recording_time(const struct tk_recording *recording, uint64_t monotonic_ns);

// The time on that clock right now.
int64_t tk_recording_elapsed_ns(const struct tk_recording *recording);

// Brings `now_ns` up to date.
void tk_recording_read_clock(struct tk_recording *recording);

// Of all its living processes.
size_t tk_recording_thread_count(const struct tk_recording *recording);

// Adds a sample that stands for `weight_ns`, unless that is 0.
void tk_recording_add_sample(struct tk_recording *recording,
			     const struct tk_recorded_thread *thread, struct tk_sample sample,
			     int64_t weight_ns);

TK_INLINE struct tk_thread *tk_thread_row(const struct tk_recording *recording,
					  const struct tk_recorded_thread *thread)
{
	return &recording->profile->threads.items[thread->row];
}

TK_INLINE struct tk_process *tk_process_row(const struct tk_recording *recording,
					    const struct tk_recorded_process *process)
{
	return &recording->profile->processes.items[process->row];
}
