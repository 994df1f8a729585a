// Learns of every fork, exec and exit among the command's descendants from perf events that they
// inherit, and that take no samples.
//
// There is one such event for each CPU, and the kernel takes about a microsecond to copy each into
// a new thread. So they are closed if the program creates threads fast enough to notice. The
// recorder then adopts orphans, and finds processes in /proc, as it does where perf is denied.
#pragma once

#include "record/model/recording.h"

// Sets `recording->task_records`. False if the events cannot be had.
bool tk_task_records_open(struct tk_recording *recording, pid_t pid);
void tk_task_records_close(struct tk_recording *recording);

// Gather them before the perf sampler's records, and apply them after those, which say more of the
// same forks.
void tk_task_records_gather(struct tk_recording *recording);
void tk_task_records_apply(struct tk_recording *recording);

// Turns them on again, after all of the recorder's events were turned off.
void tk_task_records_enable(struct tk_recording *recording);

// How long the processes that have exited were on a CPU, or 0.
int64_t tk_task_records_ended_cpu_ns(const struct tk_recording *recording);
