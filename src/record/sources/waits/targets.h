// Turns what an agent or /proc says of a wait into an object of the profile, and the key of the
// wakes that can end it.
#pragma once

#include "profile/copy.h"
#include "record/model/recording.h"
#include "record/model/wait_target.h"
#include "wire/waits.h"

void tk_wait_sources_create(struct tk_recording *recording);
void tk_wait_sources_destroy(struct tk_recording *recording);
// See record/output/rotation.h. Call it before the threads are remapped.
void tk_wait_sources_remap(struct tk_recording *recording, struct tk_copier *copier);

// `text` is a path or a runtime's name, or empty. `is_waiting` says that the wait is under way.
struct tk_wait_target tk_wait_target_of(struct tk_recording *recording,
					const struct tk_recorded_thread *thread,
					const struct tk_waited *on, const char *text,
					bool is_waiting);

// The key of the signals that are sent to a process, which `sender` knows by that id.
uint64_t tk_signal_key(const struct tk_recorded_process *sender, uint64_t pid);

// An exit ends the waits of those who join the thread, or wait for the process.
void tk_wait_sources_end_thread(struct tk_recording *recording, struct tk_recorded_thread *thread);
void tk_wait_sources_end_process(struct tk_recording *recording,
				 struct tk_recorded_process *process);
