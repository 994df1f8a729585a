// Tells the tracer thread which threads to sample, and turns what it finds into the model's events.
#pragma once

#include "record/model/recording.h"

// The user has allowed ptrace. Nothing is started until it is needed.
void tk_ptrace_sampler_create(struct tk_recording *recording);
void tk_ptrace_sampler_destroy(struct tk_recording *recording);

// False unless it is allowed, and its thread runs.
bool tk_ptrace_sampler_start(struct tk_recording *recording);

// Why it is allowed, but did not start.
const char *tk_ptrace_sampler_failure(const struct tk_recording *recording);

// Call it in each round.
void tk_ptrace_drain(struct tk_recording *recording);

// Call it when the profile's tables have been emptied.
void tk_ptrace_sampler_forget_rows(struct tk_recording *recording);
