// Says what a sleeping thread waits for, from the system call that /proc shows it in.
#pragma once

#include "process/stack.h"
#include "record/model/offcpu_time.h"
#include "record/model/recording.h"

// When the wait that the thread's agent is timing began, on CLOCK_MONOTONIC, or 0.
uint64_t tk_timed_wait_start(const struct tk_recorded_thread *thread);

// `stack` has just been read, and is NULL if the machine hides it. `timed_start` is what
// tk_timed_wait_start() gave before that. `mutex` gets the address to pass to tk_futex_holder() for
// as long as the wait lasts, or 0.
struct tk_seen_wait tk_describe_blocked_call(struct tk_recording *recording,
					     const struct tk_recorded_thread *thread,
					     const struct tk_remote_stack *stack,
					     uint64_t timed_start, uint64_t *mutex);

// Brings `*awaited` up to date, if a runtime has said who holds the lock that the thread waits for.
void tk_follow_runtime_lock_holder(const struct tk_recorded_thread *thread, uint32_t *awaited);
