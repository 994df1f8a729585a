// The outside sampler: at each sample, the kernel copies a thread's registers and the top of its
// stack to a ring. The threads and processes that a sampled thread creates are sampled too.
#pragma once

#include "record/model/recording.h"
#include "record/system/capabilities.h"

// It opens nothing until it is needed. `stack_bytes` is 0 for the usual.
void tk_perf_sampler_create(struct tk_recording *recording, uint32_t stack_bytes);
// Warns of what was missed. All processes must have ended.
void tk_perf_sampler_destroy(struct tk_recording *recording);

// Whether it can be used. The first call opens the rings.
enum tk_perf_access tk_perf_sampler_access(struct tk_recording *recording);

// Gives the thread perf events of its own. Returns 0, or an errno.
int tk_perf_sample_thread(struct tk_recording *recording, struct tk_recorded_thread *thread);

// Reads the code that the process has mapped now. Records keep that up to date afterwards.
void tk_perf_read_mappings(struct tk_recording *recording, struct tk_recorded_process *process);
// If the process is known to have a runtime whose frames perf does not copy, such as Python, has
// them read at each of its samples from now on.
void tk_perf_start_snapshots(struct tk_recording *recording, struct tk_recorded_process *process);
// The same for a process that has had no samples yet.
void tk_perf_look_for_runtimes(struct tk_recording *recording, struct tk_recorded_process *process);
void tk_perf_forget_mappings(struct tk_recording *recording, struct tk_recorded_process *process);

// Closes the events that were opened on the process's threads. Whoever has inherited them is left
// without, and marked so.
void tk_perf_stop_sampling(struct tk_recording *recording, struct tk_recorded_process *process);
// Its events stay open for whoever has inherited them.
void tk_perf_end_process(struct tk_recording *recording, struct tk_recorded_process *process);

void tk_perf_sampler_pause(struct tk_recording *recording, bool paused);

// Call it when the profile's tables have been emptied.
void tk_perf_sampler_forget_rows(struct tk_recording *recording);
