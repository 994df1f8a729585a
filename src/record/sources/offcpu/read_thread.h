// One reading of a thread, through /proc: has it run, and if it waits, where?
#pragma once

#include "record/sources/offcpu/polled.h"

// Returns the CPU time that the thread has used since the last reading.
int64_t tk_read_thread(struct tk_recording *recording, struct tk_recorded_thread *thread);

// Notes that the thread, if it was last seen waiting, still was at its process's `quiet_ns`.
void tk_polled_extend_wait(struct tk_recording *recording, struct tk_recorded_thread *thread);

void tk_polled_close_files(struct tk_offcpu *poller, struct tk_polled_thread *polled);

// False if a reading of the clock under the thread's id is too high to be its own, as happens when
// another thread has taken the id by calling exec.
bool tk_offcpu_can_have_used(const struct tk_recording *recording,
			     const struct tk_recorded_thread *thread, uint64_t running_ns);
