// Turns what an agent or /proc says of a wait into an object of the profile, and the key of the
// wakes that can end it.
#pragma once

#include "record/model/recording.h"
#include "record/model/wait_target.h"
#include "wire/waits.h"

void tk_wait_sources_create(struct tk_recording *recording);
void tk_wait_sources_destroy(struct tk_recording *recording);
// See record/output/rotation.h.
void tk_wait_sources_forget_rows(struct tk_recording *recording);

// `text` is a path or a runtime's name, or empty. `is_waiting` says that the wait is under way.
struct tk_wait_target tk_wait_target_of(struct tk_recording *recording,
					const struct tk_recorded_thread *thread,
					const struct tk_waited *on, const char *text,
					bool is_waiting);

// The key of the signals that are sent to a process, which `sender` knows by that id.
uint64_t tk_signal_key(const struct tk_recorded_process *sender, uint64_t pid);
