// The perf events that `record --event` takes.
#pragma once

#include "base/error.h"

enum {
	TK_MOST_CHOSEN_EVENTS = 4, // As many as most processors can count at once.
};

struct tk_chosen_event {
	const char *name;
	uint32_t type; // And `config`, as in struct perf_event_attr.
	uint64_t config;
	uint64_t period; // One in this many is sampled.
};

struct tk_chosen_events {
	struct tk_chosen_event items[TK_MOST_CHOSEN_EVENTS];
	size_t count;
};

// Adds those of a list such as "page-faults,cycles/1000000". All errors are usage errors.
TK_MUST_USE struct tokay_error *tk_choose_events(const char *text, struct tk_chosen_events *events);
