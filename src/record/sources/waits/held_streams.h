// A process that exits closes its pipes and sockets, which ends the waits at their other ends. The
// kernel does that, so no agent sees it, and the recorder must know beforehand what the process
// has.
#pragma once

#include "record/model/recording.h"

// Call it in each round. It reads the first descriptors of a program that has lately started.
void tk_held_streams_poll(struct tk_recording *recording, struct tk_recorded_process *process);
