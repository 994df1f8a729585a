// Names the locks, condition variables and semaphores in a process's memory.
#pragma once

#include "record/model/recording.h"
#include "record/model/wait_target.h"
#include "wire/waits.h"

// `name` is the one that a runtime has given it, if `on` says so.
struct tk_wait_target tk_futex_target(struct tk_recording *recording,
				      const struct tk_recorded_thread *thread,
				      const struct tk_waited *on, const char *name);

// The key of the wakes at an address.
uint64_t tk_futex_key(struct tk_recording *recording, const struct tk_recorded_thread *thread,
		      uint64_t address, bool may_be_shared);

// The row of the thread that holds the glibc mutex at an address, or TK_NONE.
uint32_t tk_futex_holder(const struct tk_recorded_thread *waiter, uint64_t address);

// From now until its next exec, the process's waits on this range of memory are for one object.
// `name` must last.
void tk_futexes_name(struct tk_recorded_process *process, uint64_t address, uint64_t size,
		     enum tk_wait_kind kind, const char *name);

// The process has called exec, or has ended.
void tk_futexes_forget(struct tk_recorded_process *process);
