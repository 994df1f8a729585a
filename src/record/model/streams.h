// Writes samples of allocations and of perf events to the profile, and follows each sampled block
// to its free. Sources emit them as events: see record/model/events.h.
#pragma once

#include "profile/copy.h"
#include "record/model/recording.h"

// What an event's `stream` takes for that stream: its row in the profile, plus 1. It stays the same
// in every segment. If the profile has no room for another stream, this warns, and returns a number
// whose events are ignored.
uint32_t tk_recording_stream(struct tk_recording *recording, const char *name,
			     enum tk_stream_kind kind, uint64_t interval);

// Counts samples or frees that were taken but could not be kept.
void tk_recording_stream_lost(struct tk_recording *recording, uint32_t stream, uint64_t count);

// `sample` needs its time, size, weight and stack. `block` and `rest_of` are the event's.
void tk_thread_add_stream_sample(struct tk_recording *recording, struct tk_recorded_thread *thread,
				 uint32_t stream, struct tk_stream_sample sample, uint64_t block,
				 uint64_t rest_of);

// The same for a thread that has just ended. A block, or a sample of a thread that was never known,
// is counted as lost.
void tk_process_add_late_sample(struct tk_recording *recording, struct tk_recorded_process *process,
				pid_t tid, uint32_t stream, struct tk_stream_sample sample);

// Adds perf events that were counted but not sampled, as "(unsampled)". Unless there is only one
// thread, it is not known whose they are.
void tk_recording_add_unsampled_events(struct tk_recording *recording, uint32_t stream,
				       uint64_t count);

void tk_process_free_block(struct tk_recording *recording, struct tk_recorded_process *process,
			   uint32_t stream, uint64_t block, int64_t time_ns);

// Frees all that the process had allocated by then, as exec does.
void tk_process_free_blocks(struct tk_recording *recording, struct tk_recorded_process *process,
			    int64_t time_ns);

// Repeats the process's live blocks in a new segment, and adds the threads that made them and have
// ended. Call it after tk_segment_begin().
void tk_process_copy_blocks(struct tk_recorded_process *process, struct tk_copier *copier);
