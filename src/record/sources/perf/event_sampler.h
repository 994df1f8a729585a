// Samples the perf events that `record --event` names, each as a stream. The kernel copies the top
// of the stack, as for the outside sampler, whether or not the process has an agent.
//
// Every function but the first does nothing with a NULL sampler.
#pragma once

#include "record/model/recording.h"
#include "record/sources/perf/event_names.h"

struct tk_event_sampler;

// Fails if the machine or the user cannot count one of the events. With none, it gives NULL.
TK_MUST_USE struct tokay_error *tk_event_sampler_create(struct tk_recording *recording,
							const struct tk_chosen_events *events,
							struct tk_event_sampler **out);
void tk_event_sampler_destroy(struct tk_event_sampler *sampler);

// Samples a command that is held before its exec, and its descendants.
void tk_event_sampler_follow(struct tk_event_sampler *sampler, pid_t pid);
// The same for the threads of a running process that the recording has.
TK_MUST_USE struct tokay_error *tk_event_sampler_attach(struct tk_event_sampler *sampler,
							pid_t pid);

// Gather before the other sources do, and drain after them, so that the tasks are known.
void tk_event_sampler_gather(struct tk_event_sampler *sampler);
void tk_event_sampler_drain(struct tk_event_sampler *sampler);

// A pause turns all of the recorder's perf events off. These must go on reporting mappings.
void tk_event_sampler_enable(struct tk_event_sampler *sampler);

// Adds the events that the kernel counted and no sample stands for, as "(unsampled)".
void tk_event_sampler_finish(struct tk_event_sampler *sampler);
