// Writes a thread's time to the profile: its samples, and the CPU time that they missed.
#pragma once

#include "record/model/recording.h"

// Adds a sample that stands for `weight_ns` to the thread in `row`, unless that is 0.
void tk_recording_add_sample(struct tk_recording *recording, uint32_t row, struct tk_sample sample,
			     int64_t weight_ns);

// The frame of an address in a library, or with none, in the process. It is named later.
TK_INLINE tk_frame_id tk_native_frame(struct tk_profile *profile, tk_library_id library,
				      uint64_t address)
{
	return tk_frames_intern(&profile->frames, tk_frame_at(library, address));
}

// A made-up frame below `parent`, which may be none.
tk_stack_id tk_synthetic_stack(struct tk_profile *profile, tk_stack_id parent, const char *name);

TK_INLINE tk_stack_id tk_unsampled_stack(struct tk_profile *profile, tk_stack_id parent)
{
	return tk_synthetic_stack(profile, parent, TK_UNSAMPLED_NAME);
}

// Takes a reading of the thread's CPU clock, and returns how much of it is within the recording.
int64_t tk_thread_note_cpu(struct tk_recording *recording, struct tk_recorded_thread *thread,
			   uint64_t clock_ns);

// Shows as "(unsampled)" the CPU time that no sample has claimed, up to the clock's latest reading.
// Call it when all samples older than that reading have been added. Unless `all` is set, some time
// is kept back for the next samples to claim.
void tk_thread_settle(struct tk_recording *recording, struct tk_recorded_thread *thread,
		      int64_t time_ns, bool all);

// The same for all the time up to an earlier reading, as tk_thread_note_cpu() returned it.
void tk_thread_settle_up_to(struct tk_recording *recording, struct tk_recorded_thread *thread,
			    int64_t time_ns, int64_t cpu_ns);

// Lightens the last sample of a thread that has ended, if its samples add up to more than its
// clock.
void tk_thread_take_back_excess(struct tk_recording *recording, struct tk_recorded_thread *thread);

// Takes the thread's entry function from a whole stack, if that shows it and it is not known.
void tk_thread_find_entry(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  tk_stack_id stack);
