// Tells the ptrace sampler which threads to look at, and turns what it finds into samples.
#pragma once

#include "record/recording.h"

void tk_trace_drain(struct tk_recording *recording);
