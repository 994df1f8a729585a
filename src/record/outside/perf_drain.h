// Turns the records of perf events into processes, threads and samples.
#pragma once

#include "record/recording.h"

void tk_perf_drain(struct tk_recording *recording);
