// The perf events that sample threads from outside, and tell what becomes of them.
//
// A "source" is one thread's events, one on each CPU. The threads and processes that it goes on to
// create inherit them, and cost no descriptor.
#pragma once

#include "record/sources/perf/rings.h"

enum {
	TK_USUAL_STACK_BYTES = 32000
};

// On failure it gives NULL, with errno as from tk_perf_rings_create().
struct tk_sampling_events *tk_perf_events_create(int64_t period_ns, uint32_t stack_bytes);
void tk_perf_events_destroy(struct tk_sampling_events *events);

struct tk_perf_rings *tk_perf_events_rings(const struct tk_sampling_events *events);
int64_t tk_perf_events_period_ns(const struct tk_sampling_events *events);
// Whether time in the kernel is sampled, which takes privilege.
bool tk_perf_events_see_kernel(const struct tk_sampling_events *events);

// Returns the new source's number, or 0 and errno. Later sources have higher numbers.
uint64_t tk_perf_events_open(struct tk_sampling_events *events, pid_t tid, bool disabled);
// Events that are opened from now on wake the rings' readers at every sample.
void tk_perf_events_wake_at_samples(struct tk_sampling_events *events);
// Whether that source was opened since.
bool tk_perf_events_source_wakes(const struct tk_sampling_events *events, uint64_t number);

void tk_perf_events_close(struct tk_sampling_events *events, uint64_t source);
// Closes the sources that had no thread left at the last call. Gather the rings between two calls.
void tk_perf_events_sweep(struct tk_sampling_events *events);

// Turns all of the recorder's perf events on or off, those of other kinds too.
void tk_perf_events_enable_all(bool enabled);

// The source of a record, or 0 if that is closed.
uint64_t tk_perf_events_source(const struct tk_sampling_events *events, uint64_t event_id);
