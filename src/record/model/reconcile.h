// Compares the recorded CPU time with the kernel's totals, and shows what is missing.
//
// A process's clock also counts threads that began and ended unseen, and the work of tearing it
// down. A parent's count of its reaped children does the same for whole processes. Either rest goes
// on a thread with tid 0, as "(unsampled)", once it reaches 10 ms and 1% of its total.
#pragma once

#include "record/model/recording.h"

// The CPU time that the recording has for a process, missed time included.
int64_t tk_process_recorded_ns(const struct tk_recorded_process *process);

// The readings of its threads' clocks must be no older than `cpu.clock_ns`.
void tk_reconcile_process(struct tk_recording *recording, struct tk_recorded_process *process,
			  int64_t time_ns);
// The same, when all its threads have ended. It also adds the process to the family's total.
void tk_reconcile_ended_process(struct tk_recording *recording,
				struct tk_recorded_process *process);

// Both are lower bounds on the CPU time of the processes that have ended.
struct tk_kernel_totals {
	// What wait4 has reported to the recorder and to the living processes. It lacks children
	// that nobody waited for.
	int64_t reaped_ns;
	// How long perf events saw them on a CPU, or 0. It includes time taken by a hypervisor, so
	// it is used only for processes that ended before any sampler had them.
	int64_t on_cpu_ns;
};

// Every process that had exited when the totals were read must have been ended. With `drops`, the
// rest since the last call fell in a pause, and is not shown.
void tk_reconcile_family(struct tk_recording *recording, struct tk_kernel_totals totals,
			 bool drops);

// Call it when the profile's tables have been emptied.
void tk_reconcile_forget_rows(struct tk_recording *recording);

// The row of the thread that holds what belongs to no known process. It lasts until now.
uint32_t tk_unattributed_thread(struct tk_recording *recording);
