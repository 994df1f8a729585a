// The exit of a thread or process is a wake: it ends the waits of those who join the thread, wait
// for the process, or read from its pipes and sockets.
#pragma once

#include "record/model/recording.h"

// Its row has its end.
void tk_exits_add_thread(struct tk_recording *recording, struct tk_recorded_thread *thread);
// Its threads have ended. `parent` is NULL if that is not recorded.
void tk_exits_add_process(struct tk_recording *recording, const struct tk_recorded_process *process,
			  const struct tk_recorded_process *parent);
