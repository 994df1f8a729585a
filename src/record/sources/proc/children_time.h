// Reads the kernel's count of the CPU time of the children that each process has reaped.
#pragma once

#include "record/model/recording.h"

// Brings each process's `children_ns` up to date.
void tk_read_children_time(struct tk_recording *recording);

// The sum of those, with that of the processes that have no recorded parent to reap them.
int64_t tk_sum_children_time(const struct tk_recording *recording);
