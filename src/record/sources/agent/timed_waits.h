// Reads the records of waits and wakes from a thread's ring of calls. See wire/waits.h.
#pragma once

#include "record/sources/agent/state.h"

// False if the record makes no sense.
bool tk_timed_waits_read(struct tk_recording *recording, struct tk_recorded_thread *thread,
			 const struct tk_record *record);

// Counts the records that the slot's thread has had to drop since the last call.
void tk_timed_waits_count_lost(struct tk_recording *recording, struct tk_slot_reader *slot);
