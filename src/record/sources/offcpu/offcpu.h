// Polls threads through /proc, and records the time that they spend ready, blocked and idle.
// No thread is stopped or signalled for it.
#pragma once

#include "record/model/recording.h"

void tk_offcpu_create(struct tk_recording *recording);
// All processes must have ended.
void tk_offcpu_destroy(struct tk_recording *recording);

void tk_offcpu_begin_thread(struct tk_recording *recording, struct tk_recorded_thread *thread);
void tk_offcpu_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread,
			  int64_t end_ns);
void tk_offcpu_end_process(struct tk_recorded_process *process);

// Polls the threads that are due, or with `forced` every thread that may have run.
void tk_offcpu_poll(struct tk_recording *recording, bool forced);

// When tk_offcpu_poll() is next wanted, on the profile's clock.
int64_t tk_offcpu_due_ns(const struct tk_recording *recording);

// Adds to the profile the samples of all but the last `held_ns`, which later readings may correct.
// The rings must have been drained since the last reading.
void tk_offcpu_flush(struct tk_recording *recording, int64_t held_ns);

// Whether a reading has found that the thread has ended, and when it was last seen alive.
bool tk_offcpu_has_gone(const struct tk_recorded_thread *thread, int64_t *last_seen_ns);

// Up to when the thread's state is known: its last reading, unless it was waiting then.
int64_t tk_offcpu_known_until_ns(const struct tk_recorded_thread *thread);

// Brings the process's `cpu.clock_ns` up to date.
void tk_offcpu_read_process_clock(struct tk_recorded_process *process);
// Reads the clocks of a process that has exited, if it has not been reaped yet.
void tk_offcpu_read_remains(struct tk_recording *recording, struct tk_recorded_process *process);

// Whether the thread has not slept since it began, or since an earlier round asked this.
bool tk_offcpu_stayed_awake(const struct tk_recording *recording,
			    struct tk_recorded_thread *thread);

// Whether the thread has been seen to run since the last flush.
bool tk_offcpu_has_run(const struct tk_recorded_thread *thread);

// A thread that has not been seen to run for this long is left alone until it is.
#define TK_LIVELY_NS INT64_C(200000000)

int64_t tk_offcpu_last_ran_ns(const struct tk_recording *recording,
			      const struct tk_recorded_thread *thread);
// Whether such a thread of the process has been seen to run since the last call.
bool tk_offcpu_take_wakings(struct tk_recorded_process *process);
// Whether a thread of the process may lately have run, or begun, unseen.
bool tk_offcpu_may_have_missed(const struct tk_recording *recording,
			       const struct tk_recorded_process *process);
