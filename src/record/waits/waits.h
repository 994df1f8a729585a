// Watches threads from outside, and records the time that they spend ready, blocked and idle.
// No thread is stopped or signalled for it.
#pragma once

#include "profile/copy.h"
#include "record/recording.h"
#include "record/waits/stacks.h"

void tk_waits_create(struct tk_recording *recording, int64_t jank_ns);
// All processes must have ended.
void tk_waits_destroy(struct tk_recording *recording);

// Whoever else walks stacks from outside shares their binaries and rows.
struct tk_wait_stacks *tk_waits_stacks(struct tk_recording *recording);

void tk_waits_begin_thread(struct tk_recording *recording, struct tk_recorded_thread *thread);
// The thread itself has said how often it has given up the CPU.
void tk_waits_note_sleeps(struct tk_recorded_thread *thread, uint64_t sleeps);
// Its row has its end, and its ledger is settled.
void tk_waits_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread);
void tk_waits_end_process(struct tk_recorded_process *process);

// Looks at the threads that are due, or with `at_all` at every thread that may have run.
void tk_waits_look(struct tk_recording *recording, bool at_all);

// When tk_waits_look() is next wanted, on the profile's clock.
int64_t tk_waits_due_ns(const struct tk_recording *recording);

// Adds to the profile the samples of all but the last `held_ns`, which later looks may correct.
// The rings must have been drained since the last look.
void tk_waits_flush(struct tk_recording *recording, int64_t held_ns);

// Whether a look has found that the thread has ended, and when it was last seen alive.
bool tk_waits_has_gone(const struct tk_recorded_thread *thread, int64_t *last_seen_ns);

// False if a reading of the clock under the thread's id is too high to be its own, as happens when
// another thread has taken the id by calling exec.
bool tk_waits_can_have_used(const struct tk_recording *recording,
			    const struct tk_recorded_thread *thread, uint64_t running_ns);

// Whether the thread has been seen to run since the last flush.
bool tk_waits_has_run(const struct tk_recorded_thread *thread);

// See record/flight/renewal.h.
void tk_waits_carry_thread(struct tk_recorded_thread *thread, struct tk_copier *carry);

// A thread that has not been seen to run for this long is left alone until it is.
#define TK_LIVELY_NS INT64_C(200000000)

int64_t tk_waits_last_ran_ns(const struct tk_recording *recording,
			     const struct tk_recorded_thread *thread);
// Whether such a thread of the process has been seen to run since the last call.
bool tk_waits_take_wakings(struct tk_recorded_process *process);
// Whether a thread of the process may lately have run, or begun, unseen.
bool tk_waits_may_have_missed(const struct tk_recording *recording,
			      const struct tk_recorded_process *process);
